package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed assets
var assetFiles embed.FS

// mediaTypes does not ask the host, whose table can be wrong: the browser is told not to guess.
var mediaTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

type asset struct {
	body    []byte
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	// Reading what is embedded cannot fail.
	names, _ := fs.Glob(assetFiles, "assets/*")
	for _, name := range names {
		body, _ := assetFiles.ReadFile(name)
		all[path.Base(name)] = asset{body, fmt.Sprintf("%.6x", sha256.Sum256(body))}
	}
	return all
})

func assetLink(name string) string { return link(name, "v", assets()[name].version) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	a := assets()[name]
	// During an upgrade, an old replica may be asked for the new version.
	if r.FormValue("v") == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(a.body)
}
