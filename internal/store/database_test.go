package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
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

// Runs that are killed within checkpointDelay must not leave more and more to replay.
func TestWhatWasReplayedIsCheckpointedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := Options{Path: filepath.Join(t.TempDir(), "pubsub.db"), NoSync: true}
		killed, _, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(killed.Commit(), killed.closeFiles(), killed.lock.Close()); err != nil {
			t.Fatal(err)
		}
		s, _, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		replayed := s.checkpointed != s.journal.End()
		s.Start(func() Stamp { return Stamp{} })
		synctest.Wait()
		if !replayed || s.checkpointed != s.journal.End() {
			t.Errorf("the checkpoint is at %v and the journal ends at %v; a frame was replayed: %t", s.checkpointed, s.journal.End(), replayed)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
}
