package store

import (
	"container/list"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/taskjournal/taskjournal/core/fault"
	"github.com/taskjournal/taskjournal/core/journal"
	"github.com/taskjournal/taskjournal/core/message"
)

// task is what this process knows of a task. Apart from the first two groups, it is only touched under the task's lock.
type task struct {
	store *Store
	id    string
	// gate admits one goroutine of this process to the lock that processes share.
	gate chan struct{}
	// lockedOut is whether the last wait for that lock ran out. It belongs to whoever is past the gate.
	lockedOut bool
	// waiting holds the commits that the next holder of committing takes as one batch.
	committing, waitingMu sync.Mutex
	waiting               []*pendingCommit

	// These belong to Store.mu.
	users      int
	idleAt     *list.Element
	chores     chores
	hasJournal bool
	openAt     *list.Element
	idleSince  int64
	rowCount   int

	unlock  func()
	journal *journal.Journal
	// absent is why there is no journal.
	absent  error
	trashed bool
	// behind is why a committed transaction could only be applied in memory.
	behind error
	// unfinished names the intents with a step that could not be performed.
	unfinished []string
	// marked is set once this process has seen to it that the task is durably known.
	marked bool

	epoch  int
	ledger message.Ledger
	tools  message.ToolLedger

	todo           chores
	noticedAt      time.Time
	ownSeq         int64
	outbox         []Event
	reported       *reported
	reportedDamage int
}

func (t *task) journalOptions() journal.Options {
	s := t.store
	return journal.Options{KeepDir: damageDir(t.id), Retry: s.options.Retry, Now: s.options.Now, Generation: s.options.Random, Edited: t.edited}
}

// load brings the journal up to date, or sets absent to the reason why it cannot be.
func (t *task) load() {
	s := t.store
	err := s.options.Retry.Do(func() (err error) {
		if t.journal != nil {
			if err = t.journal.Refresh(); errors.Is(err, journal.ErrStale) {
				err = t.journal.Reload()
			}
			return err
		}
		opened, err := journal.Open(s.fsys, journalPath(t.id), t.journalOptions())
		if err == nil {
			t.adopt(opened)
		}
		return err
	})
	t.loaded(err)
}

// reload verifies the whole file again.
func (t *task) reload() {
	if t.journal == nil {
		t.load()
		return
	}
	t.loaded(t.store.options.Retry.Do(t.journal.Reload))
}

func (t *task) loaded(err error) {
	if t.absent = t.explainAbsence(err); t.absent != nil {
		t.adopt(nil)
		return
	}
	if t.epoch != t.journal.Epoch() {
		t.adopt(t.journal)
		t.noteVanished()
	}
	if t.journal.Damaged() {
		_ = t.journal.KeepDamage() // Reading goes on without a copy; no write does.
	}
	t.reportOthers()
}

// adopt starts the derived state anew.
func (t *task) adopt(j *journal.Journal) {
	if t.journal != nil && t.journal != j {
		t.journal.Close()
	}
	t.journal, t.marked = j, false
	t.ledger, t.tools = message.Ledger{}, message.ToolLedger{}
	if j != nil {
		t.epoch, t.absent = j.Epoch(), nil
		t.ledger.Splice(0, 0, j.Counts()[journal.UI])
		t.tools.Splice(0, 0, j.Counts()[journal.API])
	}
}

func (t *task) edited(edit journal.Edit) {
	switch {
	case t.journal == nil || t.epoch != t.journal.Epoch():
	case edit.Stream == journal.UI:
		t.ledger.Splice(edit.Start, edit.Deleted, edit.Added)
	case edit.Stream == journal.API:
		t.tools.Splice(edit.Start, edit.Deleted, edit.Added)
	}
}

func (t *task) explainAbsence(err error) error {
	if err == nil {
		return nil
	}
	file := t.store.fsys.Locate(journalPath(t.id))
	switch {
	case errors.Is(err, journal.ErrNewerFormat):
		return t.fault(fault.NewerFormat, "task %s: %s was %v; upgrade taskjournal", t.id, file, err).With("path", file)
	case errors.Is(err, journal.ErrUnreadable):
		return t.fault(fault.TaskCorrupt, "task %s: nothing in %s can be read; put a copy back, or repair the store to set it aside", t.id, file).
			With("path", file)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	known, err := t.store.exists(markerPath(t.id))
	switch {
	case err != nil:
		return err
	case known:
		return t.fault(fault.TaskFileMissing, "task %s: %s is missing; nothing was changed, and the task opens again once the file is back", t.id, file).
			With("path", file)
	default:
		return t.fault(fault.TaskNotFound, "there is no task %s", t.id)
	}
}

func (t *task) fault(kind fault.Kind, format string, args ...any) *fault.Error {
	return fault.New(kind, format, args...).With("taskId", t.id)
}

func (t *task) isUnknown() bool { return errors.Is(t.absent, fault.TaskNotFound) }

// isAway reports whether the task exists and its file is missing or holds nothing that this version can read.
func (t *task) isAway() bool {
	kind := fault.KindOf(t.absent)
	return kind == fault.TaskFileMissing || kind == fault.TaskCorrupt || kind == fault.NewerFormat
}

// live fails unless the task exists, is not in the trash, and can be read.
func (t *task) live() error {
	if t.trashed && !t.isUnknown() {
		return t.fault(fault.TaskDeleted, "task %s is in the trash; restore it first", t.id)
	}
	return t.absent
}

func (t *task) reader(stream journal.Stream) message.Reader {
	return func(from, to int, visit func(int, []byte) error) error {
		return t.journal.Each(stream, from, to, visit)
	}
}

func (t *task) summary() (message.Summary, error) { return t.ledger.Summary(t.reader(journal.UI)) }

// text gives a field that is a string, or else "".
func (t *task) text(name string) string {
	return gjson.ParseBytes(valueOf(t.journal.Fields(), `"`+name+`"`)).Str
}

func (t *task) status() string {
	if status := t.text("status"); status != "" {
		return status
	}
	return Active
}

func (t *task) item() (Task, error) {
	described, err := t.description()
	return described.Task, err
}

func (t *task) description() (Description, error) {
	summary, err := t.summary()
	if err != nil {
		return Description{}, err
	}
	item := buildTask(t.id, t.journal.Fields(), summary, t.journal.Counts()[journal.UI], t.journal.Size())
	if t.journal.Damaged() {
		item = item.with("damaged", "true")
	}
	return Description{item, summary.Usage}, nil
}
