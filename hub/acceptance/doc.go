// Package acceptance does a whole job in a real application, as a remote agent
// would. Its tests need the build tag "acceptance": run `make acceptance`.
package acceptance
