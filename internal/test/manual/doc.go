// Package manual tests the documentation.
package manual
