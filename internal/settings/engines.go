package settings

import (
	"cmp"
	"errors"
	"path/filepath"

	"agentos/internal/domain"
)

// The kinds of target that an entry can add.
const (
	Docker     = "docker"
	Kubernetes = "kubernetes"
)

// Engine is what an entry with a kind says of its containers.
type Engine struct {
	Image string  `yaml:"image" json:"image,omitempty" doc:"For repositories that name none."`
	CPUs  float64 `yaml:"cpus" json:"cpus,omitempty" doc:"Of one sandbox."`

	Host         string `yaml:"host" json:"host,omitempty" doc:"Docker: unix:///path or tcp://host:port."`
	Certificates string `yaml:"certificates" json:"certificates,omitempty" doc:"Docker: a folder with ca.pem, cert.pem and key.pem."`
	Runtime      string `yaml:"runtime" json:"runtime,omitempty" doc:"Docker: such as runsc."`

	Kubeconfig     string            `yaml:"kubeconfig" json:"kubeconfig,omitempty"`
	Context        string            `yaml:"context" json:"context,omitempty"`
	Namespace      string            `yaml:"namespace" json:"namespace,omitempty"`
	NodeSelector   map[string]string `yaml:"nodeSelector" json:"nodeSelector,omitempty"`
	SeccompProfile string            `yaml:"seccompProfile" json:"seccompProfile,omitempty"`
}

// check refuses a key that the kind would ignore, since an ignored runtime is a missing wall.
func (e Engine) check(kind string) error {
	file := cmp.Or(e.Certificates, e.Kubeconfig)
	switch {
	case kind != Docker && e.Host+e.Certificates+e.Runtime != "":
		return errors.New("host, certificates and runtime need kind: docker")
	case kind != Kubernetes && (e.Kubeconfig+e.Context+e.Namespace+e.SeccompProfile != "" || len(e.NodeSelector) > 0):
		return errors.New("kubeconfig, context, namespace, nodeSelector and seccompProfile need kind: kubernetes")
	case kind == "" && (e.Image != "" || e.CPUs != 0):
		return errors.New("image and cpus need kind: docker or kind: kubernetes")
	case e.CPUs != 0 && !(e.CPUs >= 0.01 && e.CPUs <= 1024):
		return errors.New("cpus must be from 0.01 to 1024")
	case file != "" && !filepath.IsAbs(file):
		return errors.New("certificates and kubeconfig must be absolute paths")
	}
	return domain.CheckImage(e.Image)
}
