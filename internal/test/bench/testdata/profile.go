// The benchmark's build lays this file over cmd/paidup, so the product has no switch
// for it. One line on standard input starts a CPU profile, and the next ends it.
package main

import (
	"bufio"
	"log"
	"os"
	"runtime/pprof"
)

func init() {
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			path := lines.Text()
			file, err := os.Create(path + ".part")
			if err == nil {
				err = pprof.StartCPUProfile(file)
			}
			if err != nil {
				log.Fatal(err)
			}
			lines.Scan()
			pprof.StopCPUProfile()
			if file.Close() != nil || os.Rename(file.Name(), path) != nil {
				log.Fatalf("cannot write %s", path)
			}
		}
	}()
}
