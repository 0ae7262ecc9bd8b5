#!/bin/sh
# Two Fortran programs whose shared module dwz moves to a partial unit, and one of them before that.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
gfortran -g -c "$source/fields.f90"
for program in first second; do
    gfortran -g "$source/$program.f90" fields.o -o $program
done
cp first before
dwz -m "$PWD/common.debug" first second
