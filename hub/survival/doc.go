// Package survival holds the tests of what a daemon withstands: pages that
// misbehave, clients past every limit, a full disk and damaged stores.
package survival
