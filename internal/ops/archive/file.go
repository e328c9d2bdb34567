package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CreateFile makes a file that only its owner may read, and replaces none. The
// file gets its name only once write has succeeded and all of it is on disk.
func CreateFile(path string, write func(*os.File) error) error {
	if err := checkFree(path); err != nil {
		return err
	}
	folder := filepath.Dir(path)
	partial, err := os.CreateTemp(folder, ".paidup-*.partial")
	if err != nil {
		return fmt.Errorf("create %s: %w; name a file in a folder that exists and that this user can write to", path, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := write(partial); err != nil {
		return err
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}

	// Unlike a rename, a link fails if the name was taken meanwhile. Some file
	// systems have no links, though.
	if os.Link(partial.Name(), path) != nil {
		if err := checkFree(path); err != nil {
			return err
		}
		if err := os.Rename(partial.Name(), path); err != nil {
			return err
		}
	}
	syncFolder(folder)
	return nil
}

func checkFree(path string) error {
	_, err := os.Lstat(path)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists already, and is never overwritten; name a new file", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return fmt.Errorf("%w; name a file in a folder that this user can write to", err)
}

// syncFolder makes a new name outlast a power cut, where the system can: Windows
// and some network file systems refuse to sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
