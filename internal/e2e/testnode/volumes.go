package testnode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/e2e/sandbox"
)

// prepareMounts creates the sources of the container's mounts, and returns the mounts.
func (c container) prepareMounts(ctx context.Context) ([]sandbox.Mount, error) {
	p := c.pod
	mounts := []sandbox.Mount{{Source: p.node.Dir, Target: p.node.Dir}}

	etcDir, resolver := filepath.Join(p.dir, c.Name, "etc"), p.buildResolverFiles()
	if err := writeFiles(etcDir, resolver); err != nil {
		return nil, err
	}
	for name := range resolver {
		mounts = append(mounts, sandbox.Mount{Source: filepath.Join(etcDir, name), Target: "/etc/" + name})
	}

	for _, mount := range c.VolumeMounts {
		if strings.HasPrefix(mount.Name, "kube-api-access-") {
			continue // pods have no route to the API server
		}
		i := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		volume := p.Spec.Volumes[i]
		source, err := c.prepareVolume(ctx, volume)
		source = filepath.Join(source, mount.SubPath)
		if _, statErr := os.Stat(source); err == nil && statErr != nil {
			err = os.MkdirAll(source, 0o777)
		}
		if err != nil {
			return nil, fmt.Errorf("volume %s: %w", mount.Name, err)
		}
		readOnly := mount.ReadOnly || volume.ConfigMap != nil || volume.Secret != nil
		mounts = append(mounts, sandbox.Mount{Source: source, Target: mount.MountPath, ReadOnly: readOnly})
	}
	// Mount a directory before its descendants.
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int { return len(a.Target) - len(b.Target) })
	return mounts, nil
}

// prepareVolume returns the host path of volume.
func (c container) prepareVolume(ctx context.Context, volume corev1.Volume) (string, error) {
	p := c.pod
	containerVolumeDir := filepath.Join(p.dir, c.Name, "volumes", volume.Name)
	switch {
	case volume.EmptyDir != nil:
		return filepath.Join(p.dir, "_shared", volume.Name), nil
	case volume.PersistentVolumeClaim != nil:
		return filepath.Join(p.node.Dir, "volumes", volume.PersistentVolumeClaim.ClaimName), nil
	case volume.HostPath != nil:
		_, err := os.Stat(volume.HostPath.Path)
		return volume.HostPath.Path, err
	case volume.Secret != nil:
		data, err := p.readSecret(ctx, volume.Secret.SecretName)
		return containerVolumeDir, errors.Join(err, writeFiles(containerVolumeDir, data))
	case volume.ConfigMap != nil:
		object, err := p.node.API.ConfigMaps(p.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		return containerVolumeDir, writeFiles(containerVolumeDir, object.Data)
	}
	return "", errors.New("the volume type is not supported")
}

func writeFiles(dir string, files map[string]string) error {
	err := os.MkdirAll(dir, 0o777)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return err
}
