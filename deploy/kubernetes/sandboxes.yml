# What the Kubernetes target needs: a namespace for its Pods, and an account that can manage only those.
apiVersion: v1
kind: Namespace
metadata:
  name: agentos-sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: agentos-sandboxes, namespace: agentos-sandboxes}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# The account is in another namespace, so that no Pod that it makes can run as it.
apiVersion: v1
kind: Namespace
metadata:
  name: agentos
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: agentos, namespace: agentos}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: agentos, namespace: agentos-sandboxes}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # A WebSocket is a GET, and newer clusters ask for create as well.
  - apiGroups: [""]
    resources: [pods/attach, pods/portforward]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [agentos-sandboxes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: agentos, namespace: agentos-sandboxes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: agentos}
subjects:
  - {kind: ServiceAccount, name: agentos, namespace: agentos}
