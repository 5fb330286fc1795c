package store

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/taskjournal/taskjournal/core/fault"
	"github.com/taskjournal/taskjournal/core/journal"
	"github.com/taskjournal/taskjournal/core/vfs"
)

// held is the tasks whose locks a call holds, by id.
type held map[string]*task

// withTask runs do under the lock of a live task.
func (s *Store) withTask(ctx context.Context, id string, do func(*task) error) error {
	return s.withTasks(ctx, []string{id}, func(tasks held) error {
		if err := tasks[id].live(); err != nil {
			return err
		}
		return do(tasks[id])
	})
}

// withTasks is hold with patience for a file that is missing for a moment, during which it holds no lock.
func (s *Store) withTasks(ctx context.Context, ids []string, do func(held) error) error {
	isMissing := func(err error) bool { return errors.Is(err, fault.TaskFileMissing) }
	return s.options.MissingRetry.While(isMissing, func() error { return s.hold(ctx, ids, do) })
}

// hold runs do under the tasks' locks, with each caught up with the disk and with committed transactions.
// It runs do again if a row turns out to be damaged, so do changes nothing before it has read what it needs.
func (s *Store) hold(ctx context.Context, ids []string, do func(held) error) error {
	finishedAny := false
	err := s.lock(ctx, ids, func(tasks held) error {
		for _, id := range ids {
			finished, err := tasks[id].catchUp("")
			if finishedAny = finishedAny || finished; err != nil {
				return err
			}
		}
		err := do(tasks)
		// Somebody may have removed the store's folders since this process made them.
		unmade := errors.Is(err, fs.ErrNotExist) && s.layout.made.Swap(false)
		if (unmade || errors.Is(err, journal.ErrStale)) && !errors.Is(err, journal.ErrMayHaveLanded) && !tasks.behind() {
			for _, id := range ids {
				tasks[id].outbox = nil
				tasks[id].reload()
			}
			err = do(tasks)
		}
		return err
	})
	if finishedAny {
		_, _ = s.settle(ctx) // What is left holds up only its own task.
	}
	return storageFault(err)
}

func storageFault(err error) error {
	if errors.Is(err, journal.ErrMayHaveLanded) {
		return vfs.Fault(err, fault.Unknown)
	}
	return vfs.Fault(err, fault.NotApplied)
}

// uncertain gives a storage error the outcome of a call that may have done some of its work.
func uncertain(err error) error {
	if typed, ok := errors.AsType[*fault.Error](err); ok && typed.Outcome != "" {
		unknown := *typed
		unknown.Outcome = fault.Unknown
		return &unknown
	}
	return vfs.Fault(err, fault.Unknown)
}

// lock runs do under the tasks' locks, which it takes in id order.
func (s *Store) lock(ctx context.Context, ids []string, do func(held) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.checkFormat(); err != nil {
		return err
	}
	tasks := make(held, len(ids))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		t := s.retain(id)
		defer s.release(t)
		if err := t.lock(ctx); err != nil {
			return err
		}
		defer t.leave()
		tasks[id] = t
	}
	return do(tasks)
}

func (t *task) lock(ctx context.Context) error {
	s := t.store
	patience := s.options.LockTimeout
	select {
	case t.gate <- struct{}{}:
	default:
		arrived := time.Now()
		select {
		case t.gate <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		// The time spent behind a goroutine that was itself locked out counts. That behind one at work does not.
		if t.lockedOut {
			patience = max(patience-time.Since(arrived), 0)
		}
	}
	err := s.options.Retry.Do(func() (err error) {
		t.unlock, err = s.fsys.Lock(ctx, lockName(t.id), patience)
		return err
	})
	if t.lockedOut = errors.Is(err, vfs.ErrLockTimeout); err != nil {
		<-t.gate
	}
	return err
}

func (t *task) leave() {
	s := t.store
	if t.journal != nil && t.journal.Staged() {
		t.adopt(nil)
	}
	if t.journal != nil && !s.traits.KeepOpen {
		t.journal.Close()
	}
	t.outbox, t.behind, t.unfinished = nil, nil, nil
	s.account(t)
	t.unlock()
	<-t.gate
}

func (tasks held) behind() bool {
	for _, t := range tasks {
		if t.behind != nil {
			return true
		}
	}
	return false
}
