package limit

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// ConfigureGC lets the heap grow by at least 32 MiB between collections; Go's default is 4 MiB. A small run then never
// collects, and a large one is unaffected.
func ConfigureGC() {
	if os.Getenv("GOGC") == "" {
		adjustGCPercent(0)
	}
}

func adjustGCPercent(liveBytes uint64) {
	const headroom, minHeapSize = 32 << 20, 4 << 20
	debug.SetGCPercent(int(max(100, 100*headroom/max(liveBytes, minHeapSize))))
	// The cleanup of an unreachable object runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		adjustGCPercent(sample[0].Value.Uint64())
	}, struct{}{})
}
