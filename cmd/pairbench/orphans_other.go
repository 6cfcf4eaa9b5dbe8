//go:build !linux

package main

import "errors"

func adoptOrphans() error { return errors.New("the benchmarks run on Linux alone") }

func reapOrphans() {}
