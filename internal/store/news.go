package store

import "sync"

// news wakes whoever waits for this process's next commit of a change, or of work
// for a worker. It is only a short cut: waiters poll as well, for other processes.
type news struct {
	mu   sync.Mutex
	next chan struct{}
}

// News returns a channel that is closed at the next such commit.
func (db *DB) News() <-chan struct{} {
	db.news.mu.Lock()
	defer db.news.mu.Unlock()
	if db.news.next == nil {
		db.news.next = make(chan struct{})
	}
	return db.news.next
}

func (n *news) announce() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next != nil {
		close(n.next)
		n.next = nil
	}
}
