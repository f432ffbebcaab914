#!/usr/bin/env bash
# kubernetes.sh starts a Kubernetes control plane inside the namespaces of slurm.sh,
# with the JobSet and PyTorchJob controllers and their admission webhooks. Pods stay
# Pending unless a test node runs them.
#
# kubernetes.sh kueue|trainer|volcano then starts that optional controller. Its
# webhooks apply only to namespaces that have the label test.example/NAME=enabled.
set -euo pipefail
dir=${TRAINC_CLUSTER_DIR:?run this under slurm.sh}/kubernetes
export KUBECONFIG=$dir/kubeconfig

start_daemon() {
  local name=$1
  shift
  "$@" >"$dir/$name.log" 2>&1 </dev/null &
  echo $! >"$dir/$name.pid"
}

# wait_until DAEMON COMMAND... retries COMMAND until it succeeds, and prints the log of DAEMON on failure.
wait_until() {
  local daemon=$1
  shift
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > 600)) || ! kill -0 "$(<"$dir/$daemon.pid")"; then
      tail -n 20 "$dir/$daemon.log"
      echo "$daemon exited, or was not ready after 600 seconds"
      return 1
    fi >&2
    sleep 0.5
  done
}

start_control_plane() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$dir/tls.key" -out "$dir/tls.crt" 2>/dev/null
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
  {
    kubectl config set-cluster test --server https://127.0.0.1:6443 --certificate-authority "$dir/tls.crt"
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context test --cluster test --user admin
    kubectl config use-context test
  } >/dev/null

  start_daemon etcd etcd --data-dir "$dir/etcd" --listen-peer-urls http://127.0.0.1:2380 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start_daemon apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --tls-cert-file "$dir/tls.crt" --tls-private-key-file "$dir/tls.key" \
    --token-auth-file "$dir/tokens.csv" --allow-privileged --service-cluster-ip-range 127.1.0.0/16 \
    --service-account-issuer test --service-account-key-file "$dir/tls.key" \
    --service-account-signing-key-file "$dir/tls.key"
  wait_until apiserver kubectl get --raw /readyz
}

# register_webhook KIND PORT PATH GROUP VERSION RESOURCE
register_webhook() {
  kubectl apply -f - >/dev/null <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: $1WebhookConfiguration
metadata: {name: test-$6}
webhooks:
- name: $6.test.example
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: "https://127.0.0.1:$2$3", caBundle: $(base64 -w0 "$dir/tls.crt")}
  rules: [{apiGroups: [$4], apiVersions: [$5], resources: [$6], operations: [CREATE]}]
YAML
}

start_jobset() {
  cat >"$dir/jobset.yaml" <<YAML
apiVersion: config.jobset.x-k8s.io/v1alpha1
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
webhook: {host: 127.0.0.1, port: 9443, certDir: $dir}
metrics: {bindAddress: "0", certDir: $dir}
health: {healthProbeBindAddress: "127.0.0.1:8081"}
YAML
  start_daemon jobset jobset --config "$dir/jobset.yaml"
  register_webhook Mutating 9443 /mutate-jobset-x-k8s-io-v1alpha2-jobset jobset.x-k8s.io v1alpha2 jobsets
  register_webhook Validating 9443 /validate-jobset-x-k8s-io-v1alpha2-jobset jobset.x-k8s.io v1alpha2 jobsets
}

start_training_operator() {
  local certs=/tmp/k8s-webhook-server/serving-certs
  kubectl create namespace kubeflow >/dev/null
  kubectl create secret generic training-operator-webhook-cert --namespace kubeflow >/dev/null
  # Its certificate rotator waits for a configuration of this name before it starts anything.
  kubectl apply -f - >/dev/null <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: validator.training-operator.kubeflow.org}
webhooks:
- {name: idle.test.example, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:9444"}}
YAML
  # It reads its certificate from a fixed directory, which the mount makes private to this cluster.
  mount --mkdir -t tmpfs tmpfs "$certs"
  install -t "$certs" "$dir/tls.crt" "$dir/tls.key"
  TMPDIR=/tmp start_daemon training-operator training-operator.v1 --enable-scheme pytorchjob --webhook-server-port 9444 \
    --metrics-bind-address 0 --health-probe-bind-address 127.0.0.1:8082
  register_webhook Validating 9444 /validate-kubeflow-org-v1-pytorchjob kubeflow.org v1 pytorchjobs
}

install_crds() {
  kubectl create -f "${TRAINC_TOOLS:?}/crds" >/dev/null
  kubectl wait --for condition=Established --timeout 5m --all customresourcedefinitions >/dev/null
}

# register_upstream_webhooks NAME PORT applies the webhook manifest of controller NAME, with a loopback URL.
register_upstream_webhooks() {
  sed -e "s|^  name: \(.*\)-webhook-configuration$|  name: $1-\1|" \
    -e "s|^    service:$|    caBundle: $(base64 -w0 "$dir/tls.crt")|" \
    -e '/^      name: /d; /^      namespace: /d' \
    -e "s|^      path: |    url: https://127.0.0.1:$2|" \
    -e "s|^  sideEffects: .*|&\n  namespaceSelector: {matchLabels: {test.example/$1: enabled}}|" \
    "$TRAINC_TOOLS/manifests/$1-webhooks.yaml" | kubectl apply -f - >/dev/null
}

start_kueue() {
  cat >"$dir/kueue.yaml" <<YAML
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
webhook: {host: 127.0.0.1, port: 9445, certDir: $dir}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "127.0.0.1:8083"}
featureGates: {VisibilityOnDemand: false}
managedJobsNamespaceSelector: {matchLabels: {test.example/kueue: enabled}}
integrations: {frameworks: [jobset.x-k8s.io/jobset, kubeflow.org/pytorchjob], labelKeysToCopy: [example.com/test]}
YAML
  # Kueue reads a certificate from a fixed directory, so it gets a private /etc.
  # shellcheck disable=SC2016 # $1 belongs to the inner shell
  start_daemon kueue unshare --mount bash -ec 'mount -t tmpfs tmpfs /etc
    install -Dt /etc/kueue/metrics/certs "$1"/tls.{crt,key}
    exec kueue --config "$1/kueue.yaml"' bash "$dir"
  wait_until kueue curl -fs --noproxy '*' http://127.0.0.1:8083/readyz
  register_upstream_webhooks kueue 9445
}

start_trainer() {
  cat >"$dir/trainer.yaml" <<YAML
apiVersion: config.trainer.kubeflow.org/v1alpha1
kind: Configuration
leaderElection: {leaderElect: false}
certManagement: {enable: false}
webhook: {host: 127.0.0.1, port: 9446}
metrics: {bindAddress: "127.0.0.1:8085", secureServing: false}
health: {healthProbeBindAddress: "127.0.0.1:8084"}
YAML
  # It uses the certificate directory that start_training_operator mounted.
  TMPDIR=/tmp start_daemon trainer trainer-controller-manager --config "$dir/trainer.yaml"
  wait_until trainer curl -fs --noproxy '*' http://127.0.0.1:8084/readyz
  register_upstream_webhooks trainer 9446
  wait_until trainer kubectl apply -f "$TRAINC_TOOLS/manifests/torch-runtime.yaml"
}

start_volcano() {
  local kind action queue
  for kind in Mutating Validating; do
    action=${kind,} action=${action%ing}e
    # The webhook server waits for configurations with these names.
    kubectl apply -f - >/dev/null <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ${kind}WebhookConfiguration
metadata: {name: volcano-admission-service-jobs-$action}
webhooks:
- name: jobs.volcano.test.example
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: "https://127.0.0.1:9447/jobs/$action"}
  namespaceSelector: {matchLabels: {test.example/volcano: enabled}}
  rules: [{apiGroups: [batch.volcano.sh], apiVersions: [v1alpha1], resources: [jobs], operations: [CREATE]}]
YAML
  done
  # Volcano's scheduler, which does not run here, would create these queues.
  for queue in root default; do
    kubectl apply -f - >/dev/null <<YAML
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: $queue}
spec: {weight: 1}
YAML
  done
  start_daemon volcano "$TRAINC_TOOLS/volcano/controller-manager" --kubeconfig "$KUBECONFIG" \
    --leader-elect=false --controllers +job-controller,+queue-controller
  wait_until volcano kubectl wait --for 'jsonpath={.status.state}=Open' queues.scheduling.volcano.sh/default
  start_daemon volcano-webhook "$TRAINC_TOOLS/volcano/webhook-manager" --kubeconfig "$KUBECONFIG" \
    --enabled-admission /jobs/mutate,/jobs/validate --listen-address 127.0.0.1 --port 9447 \
    --webhook-url https://127.0.0.1:9447 --ca-cert-file "$dir/tls.crt" \
    --tls-cert-file "$dir/tls.crt" --tls-private-key-file "$dir/tls.key"
  wait_until volcano-webhook curl -s --noproxy '*' --cacert "$dir/tls.crt" https://127.0.0.1:9447
}

start_core() {
  mkdir "$dir"
  start_control_plane
  install_crds
  # Start after the CRDs exist, because the garbage collector discovers new ones only every 30 seconds.
  start_daemon controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 \
    --leader-elect=false --controllers job,serviceaccount,garbagecollector
  start_jobset
  start_training_operator
  wait_until jobset curl -fs --noproxy '*' http://127.0.0.1:8081/readyz
  wait_until training-operator curl -fs --noproxy '*' http://127.0.0.1:8082/readyz
}

component=${1:-core}
[[ ! -e $dir/$component.started ]] || exit 0
"start_$component"
touch "$dir/$component.started"
