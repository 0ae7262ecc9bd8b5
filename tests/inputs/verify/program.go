package main

import "os"

type chain *chain

type counter struct {
	counts map[string]int
	link   chain
}

func (c *counter) add(words ...string) int {
	for _, word := range words {
		c.counts[word]++
	}
	return len(c.counts)
}

func main() {
	c := counter{counts: map[string]int{}}
	done := make(chan int)
	go func() { done <- c.add(os.Args...) }()
	println(<-done, c.link)
}
