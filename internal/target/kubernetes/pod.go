package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"time"

	"agentos/internal/target"
	"agentos/internal/target/container"
)

type object = map[string]any

const (
	loaderName, guestName = "load", "sandbox"
	keeperPort            = 61000

	// What the scheduler reckons a sandbox at, as the server does for its own machine.
	requestedMemory = 1 << 30
	requestedCPUs   = 0.1
)

// manifest meets the restricted Pod Security Standard. The first container unpacks the kit from
// its input, so any image serves as it is. The second sees the kit read-only.
func (e *engine) manifest(launch container.Launch) object {
	user, _ := strconv.Atoi(target.UserID)
	seccomp := object{"type": "RuntimeDefault"}
	if e.config.SeccompProfile != "" {
		seccomp = object{"type": "Localhost", "localhostProfile": e.config.SeccompProfile}
	}
	selector := map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/arch": runtime.GOARCH}
	maps.Copy(selector, e.config.NodeSelector)

	volumes := []object{{"name": "kit", "emptyDir": object{}}}
	mounts := []object{{"name": "kit", "mountPath": target.Root, "subPath": target.Root[1:]}}
	for _, path := range append(launch.Kit.Overrides(), target.ProgramDir) {
		mounts = append(mounts, object{"name": "kit", "mountPath": path, "subPath": path[1:], "readOnly": true})
	}
	for i, path := range []string{"/tmp", "/var/tmp", "/run", "/dev/shm"} {
		name := fmt.Sprint("scratch-", i)
		volumes = append(volumes, object{"name": name, "emptyDir": object{"medium": "Memory", "sizeLimit": launch.ScratchBytes}})
		mounts = append(mounts, object{"name": name, "mountPath": path})
	}
	// The input stays open, so its length is what ends it.
	unpack := fmt.Sprintf("timeout %.0f head -c %d | tar -x -m -C /kit && test -x /kit%s", startPatience.Seconds(), launch.Kit.Size(), target.GuestPath)
	loader := e.container(launch, loaderName, []string{"/bin/sh", "-c", unpack}, []object{{"name": "kit", "mountPath": "/kit"}})
	loader["stdin"] = true

	return object{
		"apiVersion": "v1", "kind": "Pod",
		"metadata": object{
			"generateName": "agentos-",
			"labels":       object{targetLabel: e.volumeKey(""), volumeLabel: e.volumeKey(launch.Volume.Name)},
			"annotations": object{
				volumeLabel: launch.Volume.Encode(), nodeAnnotation: e.config.Node,
				"cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
			},
		},
		"spec": object{
			"automountServiceAccountToken": false, "enableServiceLinks": false, "hostname": target.Hostname, "nodeSelector": selector,
			"dnsPolicy": "None", "dnsConfig": object{"nameservers": []string{"127.0.0.1"}},
			// A guest that is killed comes back to its volume. One that is abandoned exits with 0, which ends the Pod.
			"restartPolicy": "OnFailure", "terminationGracePeriodSeconds": 0,
			"securityContext": object{"runAsNonRoot": true, "runAsUser": user, "runAsGroup": user, "seccompProfile": seccomp},
			"initContainers":  []object{loader},
			"containers":      []object{e.container(launch, guestName, container.Command(keeperPort), mounts)},
			"volumes":         volumes,
		},
	}
}

func (e *engine) container(launch container.Launch, name string, command []string, mounts []object) object {
	cpus := func(count float64) string { return fmt.Sprintf("%.0fm", count*1000) }
	memory, limits := launch.Limits.MemoryBytes, object{}
	if memory > 0 {
		limits["memory"] = memory
	}
	if e.config.CPUs > 0 {
		limits["cpu"] = cpus(e.config.CPUs)
	}
	requests := object{"memory": min(cmp.Or(memory, requestedMemory), requestedMemory), "cpu": cpus(min(cmp.Or(e.config.CPUs, requestedCPUs), requestedCPUs))}
	return object{
		"name": name, "image": launch.Image, "imagePullPolicy": "IfNotPresent", "command": command, "workingDir": "/", "volumeMounts": mounts,
		"resources": object{"limits": limits, "requests": requests}, "terminationMessagePolicy": "FallbackToLogsOnError",
		"securityContext": object{"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": object{"drop": []string{"ALL"}}},
	}
}

// pod is what is read of one.
type pod struct {
	Metadata struct {
		Name              string
		Annotations       map[string]string
		CreationTimestamp time.Time
		DeletionTimestamp *time.Time
	}
	Status struct {
		Phase, Message                           string
		Conditions                               []struct{ Status, Message string }
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type containerStatus struct {
	RestartCount     int
	State, LastState struct {
		Running             *struct{}
		Waiting, Terminated *cause
	}
}

type cause struct {
	Reason, Message string
	ExitCode        int
}

// failure returns how a container last ended, unless it never has or did well.
func (s containerStatus) failure() *cause {
	if end := cmp.Or(s.State.Terminated, s.LastState.Terminated); end != nil && end.ExitCode != 0 {
		return end
	}
	return nil
}

func first(statuses []containerStatus) (status containerStatus) {
	if len(statuses) > 0 {
		return statuses[0]
	}
	return status
}

func (p pod) loader() containerStatus { return first(p.Status.InitContainerStatuses) }
func (p pod) guest() containerStatus  { return first(p.Status.ContainerStatuses) }

func (p pod) ended() bool {
	return p.Metadata.DeletionTimestamp != nil || p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed"
}

// started reports a Pod that has had its kit.
func (p pod) started() bool {
	return p.loader().State.Terminated != nil && p.loader().failure() == nil || p.Status.Phase == "Running"
}

// hopeless are the reasons for which a container waits that waiting does not mend.
var hopeless = []string{"ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError", "RunContainerError"}

// trouble says why a Pod will not start, if it is known. A guest that has failed is trouble only in a new one.
func (p pod) trouble(isNew bool) error {
	if p.ended() {
		return fmt.Errorf("its Pod has ended: %s", cmp.Or(p.Status.Message, "it was deleted"))
	}
	for _, status := range []containerStatus{p.loader(), p.guest()} {
		if why := status.State.Waiting; why != nil && slices.Contains(hopeless, why.Reason) {
			return fmt.Errorf("%s: %q", why.Reason, why.Message)
		}
		if why := status.failure(); why != nil && isNew {
			return fmt.Errorf("a container exited with status %d: %q", why.ExitCode, cmp.Or(why.Message, why.Reason))
		}
	}
	return nil
}

// delay says what a Pod is waiting for.
func (p pod) delay() (why string) {
	for _, condition := range p.Status.Conditions {
		if condition.Status == "False" {
			why = cmp.Or(why, condition.Message)
		}
	}
	return why
}
