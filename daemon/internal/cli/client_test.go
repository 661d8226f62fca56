package cli

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/config"
)

func TestACommandWaitsBrieflyForTheFirstCredential(t *testing.T) {
	path, conf := filepath.Join(t.TempDir(), auth.FileName), config.Values{}
	config.CredentialFile.Set(conf, path)
	synctest.Test(t, func(t *testing.T) {
		if _, err := awaitNimbus(conf); !errors.Is(err, auth.ErrMissing) {
			t.Fatalf("with no credential, got %v", err)
		}
		time.AfterFunc(startPatience/2, func() {
			if _, err := auth.LoadOrCreate(path); err != nil {
				t.Error(err)
			}
		})
		if client, err := awaitNimbus(conf); err != nil || client.StartPatience == 0 {
			t.Errorf("with one that came late, got %+v, %v", client, err)
		}
	})
}
