// Package e2e runs the trainc binary against a real Slurm cluster and a real
// Kubernetes control plane. See docs/testing.md.
package e2e
