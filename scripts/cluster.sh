# shellcheck shell=bash
# A Kubernetes cluster of one node, for engine.sh to source inside its namespaces. Its network
# plugin ignores NetworkPolicy, and its kubelet asks for no credentials: it is for tests only.
# It leaves ca.crt, admin.token, and agentos.token for the account of deploy/kubernetes.

# The kubelet sets these for the whole machine unless they are as it likes them, so it is shown copies.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	copy=/run/$(basename "${setting%=*}")
	echo "${setting#*=}" >"$copy"
	mount --bind "$copy" "/proc/sys/${setting%=*}"
done
node=10.87.0.1
ip link add node type bridge
ip address add $node/24 dev node
ip link set node up

mkdir -p cni kubelet/seccomp
openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=test -addext "subjectAltName=IP:127.0.0.1,IP:$node" 2>/dev/null
openssl rand -hex 16 >admin.token
echo "$(cat admin.token),admin,admin,system:masters" >tokens.csv
export KUBECONFIG=$PWD/admin.yml
cat >admin.yml <<J
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: ca.crt}}]
users: [{name: admin, user: {token: "$(cat admin.token)"}}]
J
cat >cni/pods.conflist <<J
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.88.0.0/16"}}]}
J
# Profiles under which a guest cannot cut its network: one refuses, and one pretends.
for errno in 1 0; do
	echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["seccomp"], "action": "SCMP_ACT_ERRNO", "errnoRet": '$errno'}]}' >kubelet/seccomp/errno-$errno.json
done
cat >containerd.toml <<J
version = 2
root = "$PWD/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/agentos-test:1"
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni" }
J
# With no cgroups of its own it leaves those of another cluster on this machine alone.
cat >kubelet.yml <<J
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 100Mi}
failSwapOn: false
featureGates: {InPlacePodVerticalScaling: false} # a resize crashes a kubelet that has no cgroups for its Pods
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
J

etcd --data-dir /run/etcd >etcd.log 2>&1 &
containerd --config containerd.toml >containerd.log 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --tls-cert-file ca.crt --tls-private-key-file ca.key --advertise-address $node \
	--token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 --kubelet-preferred-address-types Hostname \
	--service-account-issuer https://localhost --service-account-key-file ca.crt --service-account-signing-key-file ca.key >api.log 2>&1 &
socat UNIX-LISTEN:api.sock,fork TCP:127.0.0.1:6443,nodelay 2>socat.log &
retry test -S /run/containerd/containerd.sock
ctr --namespace k8s.io images import image.tar >import.log
retry curl -sSf --cacert ca.crt --header "Authorization: Bearer $(cat admin.token)" https://127.0.0.1:6443/readyz

kube-controller-manager --kubeconfig admin.yml --leader-elect=false --secure-port 0 --root-ca-file ca.crt \
	--controllers serviceaccount,root-ca-cert-publisher,nodelifecycle,statefulset,persistentvolume-binder >controllers.log 2>&1 &
kube-scheduler --kubeconfig admin.yml --leader-elect=false --secure-port 0 >scheduler.log 2>&1 &
kubelet --config kubelet.yml --kubeconfig admin.yml --root-dir "$PWD/kubelet" --hostname-override localhost --node-ip $node \
	--volume-plugin-dir /run/volume-plugins >kubelet.log 2>&1 &

kubectl apply --filename "$scripts/../deploy/kubernetes/sandboxes.yml" >apply.log
kubectl create token agentos --namespace agentos --duration 24h >agentos.token
retry kubectl get serviceaccount default --namespace agentos-sandboxes
retry kubectl wait node/localhost --for condition=Ready
chmod a+r ./*.token ca.crt
