package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestCheckpointsResumeAfterTheDatabaseCouldNotBeReopened(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pubsub.db")
	s, _, err := Open(Options{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	if s.database.reopen(func() error { return errors.Join(os.Rename(path, path+".away"), os.Mkdir(path, 0o700)) }) == nil {
		t.Fatal("a folder was opened as the database")
	}
	if err := errors.Join(os.Remove(path), os.Rename(path+".away", path), s.Commit(), s.Maintain(), s.Check(), s.Close()); err != nil {
		t.Error(err)
	}
}

// A round that followed at once would find the journal idle, and remove its spare segments.
func TestCheckpointAnswersEveryRequestForOne(t *testing.T) {
	s, _, err := Open(Options{Path: filepath.Join(t.TempDir(), "pubsub.db"), NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	s.noteFrame(Stamp{}, checkpointBytes, 0)
	asked := len(s.hurry)
	if err := errors.Join(s.Maintain(), s.Close()); err != nil || asked != 1 || len(s.hurry) != 0 {
		t.Errorf("%d requests before the checkpoint and %d after it, want 1 and 0: %v", asked, len(s.hurry), err)
	}
}
