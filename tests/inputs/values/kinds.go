package main

import (
	"errors"
	"runtime"
)

type point struct{ x, y int32 }
type labelled struct {
	point
	label string
}
type celsius float64
type name string
type numbers []int
type weekday int
type loop *loop

const (
	monday weekday = iota
	tuesday
)

var counter = 77
var greeting = "global"
var sink interface{}

//go:noinline
func stop() { runtime.Breakpoint() }

//go:noinline
func keep(values ...interface{}) {}

//go:noinline
func show(given int, word string, list []int16) {
	whole := -42
	small := int8(-5)
	octet := byte(200)
	wide := uint64(1) << 63
	single := float32(1.5)
	double := -0.25
	pair := complex(1, -2)
	yes := true
	letter := 'é'
	address := uintptr(4096)
	text := "helloWORLD"[:5]
	accents := "grüß\n"
	empty := ""
	named := name("named")
	heat := celsius(36.5)
	day := tuesday
	array := [3]int{1, 2, 3}
	grid := [2][2]uint16{{1, 2}, {3, 4}}
	zeros := [40]int{}
	slice := array[1:]
	var none []int
	own := numbers{8, 9}
	texts := []string{"a", "b"}
	rows := [][]int{{1}, {2, 3}}
	bytes := []byte("hi")
	place := point{1, -2}
	outer := labelled{point{3, 4}, "tag"}
	places := []point{{5, 6}}
	pointer := &place
	var null *point
	var cycle loop
	cycle = &cycle
	nothing := struct{}{}
	escaped := 11
	sink = &escaped
	var any interface{} = 5
	var fine error
	failure := errors.New("bad")
	table := map[string]int{"k": 1}
	channel := make(chan int)
	function := stop
	counter += len(greeting)
	stop()
	keep(given, word, list, &whole, &small, &octet, &wide, &single, &double, &pair, &yes, &letter, &address, &text,
		&accents, &empty, &named, &heat, &day, &array, &grid, &zeros, &slice, &none, &own, &texts, &rows, &bytes,
		&place, &outer, &places, &pointer, &null, &cycle, &nothing, &any, &fine, &failure, &table, &channel, &function)
}

func main() { show(9, "word", []int16{-1, 1}) }
