//go:build js && wasm

package hostfs

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/taskjournal/taskjournal/core/vfs"
)

// errNoSync marks a host that says it has no sync at all.
var errNoSync = errors.New("the host cannot sync")

// synced lets a host that promises nothing go without a sync.
func synced(err error, durable bool) error {
	if !durable && errors.Is(err, errNoSync) {
		return nil
	}
	return err
}

// hostError is what the host threw, with the vfs error that its POSIX code stands for, if any.
type hostError struct {
	message string
	class   error
}

func (e *hostError) Error() string { return e.message }

func (e *hostError) Unwrap() error { return e.class }

func parseError(answer []byte, op operation) error {
	code, message, _ := strings.Cut(string(answer), "\x00")
	if !strings.Contains(message, code) {
		message = code + ": " + message
	}
	return &hostError{message: message, class: classify(code, op)}
}

func classify(code string, op operation) error {
	switch code {
	case "ENOENT":
		// From a lock or an open file it is no proof that a name is absent.
		if op < opTryLock {
			return fs.ErrNotExist
		}
	case "EEXIST":
		return fs.ErrExist
	case "EACCES", "EPERM":
		return fs.ErrPermission
	case "ENOSPC", "EDQUOT":
		return vfs.ErrNoSpace
	case "EBUSY", "EAGAIN", "EINTR", "EMFILE", "ENFILE", "EIO", "ETIMEDOUT":
		return vfs.ErrTransient
	case "EINPROGRESS":
		return vfs.ErrUnanswered
	case "ENOSYS", "ENOTSUP", "EOPNOTSUPP":
		if op == opSync || op == opSyncDir {
			return errNoSync
		}
	}
	return nil
}

func wrap(step, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: step, Path: path, Err: err}
}
