// Package soak holds the long runs of `make soak`, behind the build tag soak.
// They work the built program hard, once while killing it and its browser, and
// once while measuring whether it grows.
package soak
