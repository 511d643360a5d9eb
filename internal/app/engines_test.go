package app

import "testing"

func TestOnlyAnEngineOnThisMachineIsLocal(t *testing.T) {
	for engine, want := range map[string]bool{"": true, "unix:///run/docker.sock": true, "tcp://[::1]:2375": true, "tcp://localhost:2375": true, "tcp://docker.example.com:2376": false} {
		if onThisMachine(engine) != want {
			t.Errorf("%q: want %v", engine, want)
		}
	}
}
