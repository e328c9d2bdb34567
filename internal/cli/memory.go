package cli

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
)

const (
	// usualMemory leaves room, below 200 MB, for the program's own code and SQLite's caches.
	usualMemory = 100 << 20
	// In releaseEvery, an idle server's polling makes about 2 MB of garbage.
	releaseEvery = 10 * time.Second
)

// manageMemory suits the garbage collector to a server until ctx ends, where the environment does not set it.
func manageMemory(ctx context.Context, maxBodyBytes int64) {
	// Under a flood a server keeps much, and must not then let that grow fourfold.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(usualMemory + 4*maxBodyBytes)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	// Otherwise it keeps a few megabytes and discards much, so by default it would collect many
	// times a second. An idle one has no need of that room, and gives it back.
	debug.SetGCPercent(300)
	go app.Every(ctx, releaseEvery, func(context.Context) { debug.FreeOSMemory() })
}
