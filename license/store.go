package license

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Store keeps a few kilobytes of text between runs. They hold the licence key, so keep
// them from other users. Write your own to use the system's keychain.
type Store interface {
	// Load returns what was last saved, or nil and no error if nothing was.
	Load() ([]byte, error)
	// Save replaces it, wholly or not at all.
	Save(data []byte) error
}

// File returns a store in one file, such as one below [os.UserConfigDir]. It makes the folder,
// and replaces the file in one step. Only its owner can read it; on Windows, the folder decides that.
func File(path string) Store { return file(path) }

type file string

func (f file) Load() ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (f file) Save(data []byte) error {
	folder := filepath.Dir(string(f))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	next, err := os.CreateTemp(folder, filepath.Base(string(f))+".*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err := cmp.Or(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), string(f))
}

// state is what a store holds. It is on buyers' disks, so no field may change its meaning.
type state struct {
	Device string `json:"device"`
	Key    string `json:"key,omitempty"`
	// A key has either a token or a refusal, whichever Paidup gave last.
	Token     string   `json:"token,omitempty"`
	Refusal   *Refusal `json:"refusal,omitempty"`
	Installed string   `json:"installed,omitempty"`
}

func (c *Client) load() (state, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return read(c.store)
}

// read takes a damaged store for an empty one, so that the buyer can activate again.
func read(store Store) (s state, err error) {
	data, err := store.Load()
	if err != nil {
		return s, fmt.Errorf("read the stored licence: %w", err)
	}
	if json.Unmarshal(data, &s) != nil {
		s = state{}
	}
	return s, nil
}

// update returns the changed state even if it could not be saved, so that a full disk locks nobody out.
func (c *Client) update(change func(*state)) (state, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := read(c.store)
	if err != nil {
		return s, err
	}
	change(&s)
	s.Device = c.device
	data, err := json.Marshal(s)
	if err == nil {
		err = c.store.Save(data)
	}
	if err != nil {
		return s, fmt.Errorf("store the licence: %w", err)
	}
	return s, nil
}
