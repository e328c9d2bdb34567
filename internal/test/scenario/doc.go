// Package scenario holds only tests. Each is a way in which billing integrations
// really fail, run through HTTP on both databases.
package scenario
