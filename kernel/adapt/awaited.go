package adapt

import "sync"

// awaited matches a child's replies to the requests that wait for them.
type awaited[R any] struct {
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan R
}

// open numbers a request. The caller must claim the number when it gives up.
func (a *awaited[R]) open() (id int, reply <-chan R) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting == nil {
		a.waiting = map[int]chan R{}
	}
	a.lastID++
	a.waiting[a.lastID] = make(chan R, 1)
	return a.lastID, a.waiting[a.lastID]
}

// claim returns the channel of a request that still waits, once, or nil.
func (a *awaited[R]) claim(id int) chan<- R {
	a.mu.Lock()
	defer a.mu.Unlock()
	caller := a.waiting[id]
	delete(a.waiting, id)
	return caller
}
