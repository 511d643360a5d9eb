package proof

import (
	"archive/tar"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// draft is a small proof that a test may spoil before it is signed.
type draft struct {
	Record
	events    []store.ChainedEvent
	statement func(*Statement)
}

const log, pack = "ok\n", "PACK"

func contentOf(text string) Content {
	d := newDigest()
	_, _ = io.WriteString(d, text)
	return d.content()
}

func newDraft() *draft {
	commits := domain.Commits{"app": strings.Repeat("b", 40)}
	d := &draft{statement: func(*Statement) {}, Record: Record{
		Commits:   commits,
		Evidence:  []domain.Evidence{{ID: "e-1", Digest: commits.Digest(), ArtifactIDs: []string{"f-1"}, Reproducibility: domain.Reproducible}},
		Artifacts: []domain.Artifact{{ID: "f-1", Size: int64(len(log)), ContentHash: contentOf(log).SHA256}},
		Sources:   []Source{{Mirror: "m", Content: contentOf(pack)}},
	}}
	d.Goal.RunID, d.Goal.Status = "r-1", domain.Completed
	d.Goal.Workspace.Checkouts = []domain.Checkout{{Repo: domain.Repo{ID: "m", Name: "app"}, Base: strings.Repeat("a", 40), Write: true}}
	d.Goal.Criteria = []domain.Criterion{{ID: "c1", Status: domain.Passed, EvidenceIDs: []string{"e-1"}}}
	d.add(domain.EventOutput, `{"text":"cut","overflow":"f-1"}`)
	d.add(domain.EventStatus, `{"text":"","data":{"status":"completed"}}`)
	return d
}

func (d *draft) add(kind domain.EventType, payload string) {
	previous := d.Goal.RunID
	if d.Events.Count++; len(d.events) > 0 {
		previous = d.Events.Head
	}
	at := time.Unix(d.Events.Count, 0).UTC()
	d.Events.Head = domain.Event{Seq: d.Events.Count, Type: kind, At: at, PayloadHash: domain.Hash(payload)}.Chain(previous)
	d.events = append(d.events, store.ChainedEvent{Seq: d.Events.Count, Type: kind, At: at, Payload: json.RawMessage(payload), Hash: d.Events.Head})
}

func (d *draft) sign(t testing.TB, key SigningKey) []byte {
	t.Helper()
	var events, file bytes.Buffer
	for _, event := range d.events {
		must(t, json.NewEncoder(&events).Encode(event))
	}
	d.Events.Content = contentOf(events.String())
	statement := statementOf(d.Record)
	d.statement(&statement)
	sealed, err := seal(t.Context(), key, statement)
	must(t, err)
	contents := map[Content]string{d.Events.Content: events.String(), contentOf(log): log, contentOf(pack): pack}
	writable := slices.DeleteFunc(d.members(), func(m member) bool { return !plainName.MatchString(m.name) })
	must(t, writeArchive(&file, sealed, writable, func(m member) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(contents[m.Content])), nil
	}))
	return file.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t testing.TB) SigningKey {
	key, err := EnsureKey(secret.Disk(t.TempDir()))
	must(t, err)
	return key
}

// refusal returns why a file does not verify, or "" if it does.
func refusal(t *testing.T, file []byte, trusted ...PublicKey) string {
	t.Helper()
	_, err := Verify(t.Context(), bytes.NewReader(file), trusted)
	if err == nil {
		return ""
	}
	if problem, public := errors.AsType[*domain.Problem](err); !public || problem.Code != CodeUnverified || problem.Next == "" {
		t.Fatalf("the refusal is not a Problem with a next step: %#v", err)
	}
	return err.Error()
}

func TestAProofFailsWithAnyByteChangedAddedOrRemoved(t *testing.T) {
	t.Parallel()
	key := newKey(t)
	file := newDraft().sign(t, key)
	if why := refusal(t, file, key.Public()); why != "" {
		t.Fatal(why)
	}
	for at := range len(file) + 1 {
		spoiled := map[string][]byte{"a zero added": slices.Insert(slices.Clone(file), at, 0)}
		if at < len(file) {
			// The bit that is flipped goes round, and so also changes the case of letters.
			spoiled["a bit flipped"] = slices.Concat(file[:at], []byte{file[at] ^ 1<<(at%8)}, file[at+1:])
			spoiled["a byte removed"], spoiled["the rest removed"] = slices.Concat(file[:at], file[at+1:]), file[:at]
		}
		for how, other := range spoiled {
			if refusal(t, other, key.Public()) == "" {
				t.Fatalf("it verifies with %s at %d of %d", how, at, len(file))
			}
		}
	}
}

func TestOnlyTheVeryFileVerifies(t *testing.T) {
	t.Parallel()
	key := newKey(t)
	file := newDraft().sign(t, key)
	rapid.Check(t, func(r *rapid.T) {
		other := slices.Clone(file)
		for range rapid.IntRange(0, 3).Draw(r, "edits") {
			from := rapid.IntRange(0, len(other)).Draw(r, "from")
			to := min(len(other), from+rapid.SampledFrom([]int{0, 1, 2, block}).Draw(r, "length"))
			other = slices.Concat(other[:from], rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(r, "with"), other[to:])
		}
		if why := refusal(t, other, key.Public()); (why == "") != bytes.Equal(other, file) {
			r.Fatalf("the same: %t, and the refusal: %q", bytes.Equal(other, file), why)
		}
	})
}

// resealed returns file with its envelope edited, and its first header made to fit.
func resealed(t *testing.T, file []byte, edit func(string) string) []byte {
	a := &archive{from: bytes.NewReader(file)}
	sealed, err := a.envelope()
	must(t, err)
	var out bytes.Buffer
	edited := edit(string(sealed))
	must(t, member{envelopeName, contentOf(edited)}.write(&out, strings.NewReader(edited)))
	return append(out.Bytes(), file[a.offset:]...)
}

func TestAnEnvelopeHasOneSpelling(t *testing.T) {
	key := newKey(t)
	file := newDraft().sign(t, key)
	if why := refusal(t, resealed(t, file, strings.Clone), key.Public()); why != "" {
		t.Fatal(why)
	}
	for name, edit := range map[string]func(string) string{
		"a space":             strings.NewReplacer(`{"payloadType"`, `{ "payloadType"`).Replace,
		"a key's case":        strings.NewReplacer(`"keyid"`, `"keyId"`).Replace,
		"a field more":        strings.NewReplacer(`"signatures"`, `"note":"","signatures"`).Replace,
		"a signature more":    strings.NewReplacer(`}]}`, `},{"keyid":"","sig":""}]}`).Replace,
		"a newline in base64": strings.NewReplacer(`"sig":"`, `"sig":"\n`).Replace,
		"no key id":           strings.NewReplacer(key.Public().ID(), "").Replace,
		"base64's spare bits": func(sealed string) string {
			at := strings.LastIndex(sealed, "==") - 1
			return sealed[:at] + string(sealed[at]+1) + sealed[at+1:]
		},
	} {
		if refusal(t, resealed(t, file, edit), key.Public()) == "" {
			t.Errorf("it verifies with %s", name)
		}
	}
}

func TestOnlyATrustedKeyVerifies(t *testing.T) {
	signer, other := newKey(t), newKey(t).Public()
	file := newDraft().sign(t, signer)
	renamed := resealed(t, file, strings.NewReplacer(signer.Public().ID(), other.ID()).Replace)
	for want, why := range map[string]string{"you do not trust": refusal(t, file, other), "signature does not match": refusal(t, renamed, other)} {
		if !strings.Contains(why, want) {
			t.Errorf("want %q, got %q", want, why)
		}
	}
	if why := refusal(t, file, other, signer.Public()); why != "" {
		t.Error(why)
	}
}

func TestASignatureDoesNotMakeUpForAFaultyRecord(t *testing.T) {
	key := newKey(t)
	for want, spoil := range map[string]func(*draft){
		"breaks at event 1":               func(d *draft) { d.events[0].Payload = json.RawMessage(`{"text":"other"}`) },
		"breaks at event 2":               func(d *draft) { d.events[1].At = d.events[1].At.Add(time.Microsecond) },
		"does not end at event 2":         func(d *draft) { d.events = d.events[:1] },
		"whole of event 3 is missing":     func(d *draft) { d.add(domain.EventOutput, `{"overflow":"f-2"}`) },
		"event 3 cannot be read":          func(d *draft) { d.add(domain.EventOutput, `{"text":"`+strings.Repeat("x", maxEventLine)+`"}`) },
		"events leave it stopped":         func(d *draft) { d.add(domain.EventStatus, `{"data":{"status":"stopped"}}`) },
		"come to rest":                    func(d *draft) { d.Goal.Status = domain.Active },
		"c1 is failed":                    func(d *draft) { d.Goal.Criteria[0].Status = domain.Failed },
		"no evidence about the result":    func(d *draft) { d.Evidence[0].Digest = strings.Repeat("a", 40) },
		"evidence e-1 is missing":         func(d *draft) { d.Evidence[0].ArtifactIDs = []string{"f-2"} },
		"attachment a is missing":         func(d *draft) { d.Goal.Attached = domain.Attachments{"a": {ArtifactID: "f-1", Hash: "other"}} },
		"is not a plain name":             func(d *draft) { d.Sources[0].Mirror = "../../elsewhere" },
		"subjects are not the goal's":     func(d *draft) { d.statement = func(s *Statement) { s.Subject[0].Digest["gitCommit"] = "c" } },
		"statement is not of the type ur": func(d *draft) { d.statement = func(s *Statement) { s.PredicateType = "urn:other" } },
	} {
		d := newDraft()
		spoil(d)
		if why := refusal(t, d.sign(t, key), key.Public()); !strings.Contains(why, want) {
			t.Errorf("want %q, got %q", want, why)
		}
	}
}

// Not parallel, as it counts the process's allocations.
func TestAHostileFileCostsLittleMemory(t *testing.T) {
	key := newKey(t).Public()
	claiming := func(size int64, content string) []byte {
		header, err := member{envelopeName, Content{Size: size}}.header()
		must(t, err)
		return slices.Concat(header, []byte(content), make([]byte, block))
	}
	signatures := `{"signatures":[` + strings.Repeat("{},", 1<<20) + `{}]}`
	for name, file := range map[string][]byte{
		"a huge envelope": claiming(1<<32, ""), "a million signatures": claiming(int64(len(signatures)), signatures), "deep nesting": claiming(1<<20, strings.Repeat("[", 1<<20)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		why := refusal(t, file, key)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; why == "" || used > 8<<20 {
			t.Errorf("%s: took %d bytes, with the refusal %q", name, used, why)
		}
	}
}

// The envelope is read here as the specifications describe it, without the code that wrote it.
func TestAProofIsATarFileWithAnInTotoStatementInDSSE(t *testing.T) {
	key := newKey(t)
	files, members := map[string][]byte{}, tar.NewReader(bytes.NewReader(newDraft().sign(t, key)))
	for header, err := members.Next(); !errors.Is(err, io.EOF); header, err = members.Next() {
		must(t, err)
		files[header.Name], err = io.ReadAll(members)
		must(t, err)
	}
	var envelope struct {
		PayloadType string
		Payload     []byte
		Signatures  []struct{ Sig []byte }
	}
	must(t, json.Unmarshal(files["statement.dsse.json"], &envelope))
	signed := fmt.Appendf(nil, "DSSEv1 28 application/vnd.in-toto+json %d %s", len(envelope.Payload), envelope.Payload)
	if !ed25519.Verify(ed25519.PublicKey(key.Public()), signed, envelope.Signatures[0].Sig) {
		t.Error("the signature is not over DSSE's encoding of the payload")
	}
	want := fmt.Sprintf(`{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"app","digest":{"gitCommit":"%s"}},`+
		`{"name":"artifacts/f-1","digest":{"sha256":"%s"}},{"name":"events.jsonl","digest":{"sha256":"%x"}}],"predicateType":"urn:agentos:proof:v1","predicate":{`,
		strings.Repeat("b", 40), contentOf(log).SHA256, sha256.Sum256(files["events.jsonl"]))
	if !bytes.HasPrefix(envelope.Payload, []byte(want)) || string(files["artifacts/f-1"]) != log || string(files["git/m.pack"]) != pack {
		t.Errorf("the statement is %s", envelope.Payload)
	}
}

func TestOnlyChecksOnACompletedGoalAreCalledProven(t *testing.T) {
	for _, c := range []struct {
		change func(*draft)
		rerun  Agreement
		basis  Basis
		proven bool
	}{
		{func(*draft) {}, Agrees, ByCheck, true},
		{func(*draft) {}, Disagrees, ByCheck, false},
		{func(d *draft) { d.Goal.Status = domain.Cancelled }, Agrees, ByCheck, false},
		{func(d *draft) { d.Goal.Criteria[0].Approval = &domain.Approval{} }, Agrees, ByOperator, false},
		{func(d *draft) { d.Goal.Criteria[0].Status = domain.Waived }, Unclaimed, ByWaiver, false},
		{func(d *draft) { d.Evidence[0].Reproducibility = domain.Subjective }, Unclaimed, ByModel, false},
	} {
		d := newDraft()
		c.change(d)
		report := (&Proof{Record: d.Record, Signer: newKey(t).Public()}).Report(Rerun{CriterionID: "c1", Agreement: c.rerun})
		if report.Criteria[0].Basis != c.basis || report.Proven != c.proven {
			t.Errorf("want %s and %t, got %+v", c.basis, c.proven, report)
		}
	}
}
