package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/yamldoc"
)

// setVolumes converts to mounts the volumes that only the training container uses and that a mount can represent.
func (c *converter) setVolumes(spec, container *yamldoc.Node) {
	var others []*yamldoc.Node
	for _, other := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		if other != container {
			others = append(others, other.Get("volumeMounts").Items()...)
		}
	}
	mounts := container.Get("volumeMounts").Items()
	for _, mount := range mounts {
		name, directory := mount.Get("name").String(), mount.Get("mountPath").String()
		volume := spec.Get("volumes").FindByName(name)
		usesVolume := func(other *yamldoc.Node) bool { return other.Get("name").String() == name }
		isShared := slices.ContainsFunc(others, usesVolume) || slices.ContainsFunc(mounts, func(other *yamldoc.Node) bool {
			return usesVolume(other) && (!hasOnlyFields(other, "name mountPath subPath readOnly") || hasPlaceholder(other.Get("mountPath").String()) ||
				other != mount && volume.Get("emptyDir") != nil)
		})
		if isShared || len(directory) < 2 || !path.IsAbs(directory) {
			continue
		}
		if empty := volume.Get("emptyDir"); path.Clean(directory) == "/dev/shm" && empty.Get("medium").String() == "Memory" {
			c.setShm(empty.Get("sizeLimit"))
		} else if source := c.convertVolumeSource(volume); source != nil {
			if subPath := mount.Get("subPath"); subPath.String() != "" {
				source = withField(source, newString(c.convertYAMLText(subPath)), "subPath")
			}
			if mount.Get("readOnly").IsTrue() {
				source = withField(source, newTrue(), "readOnly")
			}
			c.setField(source, "mounts", directory)
		} else {
			continue
		}
		c.consumed[mount], c.consumed[volume] = true, true
	}
	if slices.ContainsFunc(mounts, func(mount *yamldoc.Node) bool {
		return c.consumed[mount] && spec.Get("volumes").FindByName(mount.Get("name").String()).Get("csi") != nil
	}) {
		c.consume(c.group.Pod.Node, "metadata", "annotations", "gke-gcsfuse/volumes")
	}
}

func (c *converter) setShm(limit *yamldoc.Node) {
	size, err := job.ParseSize(limit.String())
	memory, _ := job.ParseSize(cmp.Or(c.getText("resources", "memoryLimit"), c.getText("resources", "memory")))
	switch {
	case limit == nil:
	case err != nil || !memory.IsZero() && size.Cmp(memory.Quantity) > 0:
		c.warnf(limit.Pos(), "sizeLimit is omitted, so only the pod's memory limits /dev/shm")
	default:
		c.setField(newString(limit.Text), "resources", "shm")
	}
}

// hasOnlyFields reports whether the map n exists and has no fields other than the space-separated names.
func hasOnlyFields(n *yamldoc.Node, names string) bool {
	for name, value := range n.Fields() {
		if !slices.Contains(strings.Fields(names), name) && value.Kind != yamldoc.Null {
			return false
		}
	}
	return n != nil
}

// convertVolumeSource converts volume to a mount, or returns nil if a mount cannot represent all its fields.
func (c *converter) convertVolumeSource(volume *yamldoc.Node) *job.Field {
	newNamedSource := func(n *yamldoc.Node, field string) *job.Field {
		return withField(nil, c.convertObjectName(n.String(), n.Pos(), field), field)
	}
	attributes := volume.Get("csi", "volumeAttributes")
	switch empty := volume.Get("emptyDir"); {
	case hasOnlyFields(volume.Get("persistentVolumeClaim"), "claimName"):
		return newNamedSource(volume.Get("persistentVolumeClaim", "claimName"), "pvc")
	case hasOnlyFields(volume.Get("configMap"), "name"):
		return newNamedSource(volume.Get("configMap", "name"), "configMap")
	case hasOnlyFields(volume.Get("secret"), "secretName"):
		return newNamedSource(volume.Get("secret", "secretName"), "secret")
	case hasOnlyFields(volume.Get("hostPath"), "path") && path.IsAbs(volume.Get("hostPath", "path").String()):
		return withField(nil, newString(c.convertYAMLText(volume.Get("hostPath", "path"))), "host")
	case hasOnlyFields(volume.Get("nfs"), "server path") && path.IsAbs(volume.Get("nfs", "path").String()) && len(volume.Get("nfs", "path").String()) > 1:
		return withField(nil, c.convertUnconsumed(volume.Get("nfs")), "nfs")
	case hasOnlyFields(empty, ""):
		return withField(nil, newTrue(), "scratch")
	case hasOnlyFields(empty, "sizeLimit"):
		return withField(nil, newString(empty.Get("sizeLimit").String()), "scratch")
	case hasOnlyFields(volume.Get("csi"), "driver volumeAttributes") && strings.HasPrefix(volume.Get("csi", "driver").String(), "gcsfuse.") &&
		hasOnlyFields(attributes, "bucketName mountOptions") && attributes.Get("mountOptions").String() == "implicit-dirs":
		return newNamedSource(attributes.Get("bucketName"), "gcs")
	}
	return nil
}
