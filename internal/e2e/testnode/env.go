package testnode

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// envVariables are the variables that a manifest declares, excluding those of the image.
type envVariables map[string]string

var referencePattern = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expandReferences replaces $$ with $, and $(NAME) with its value if NAME is defined.
func (v envVariables) expandReferences(text string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := v[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

// resolveEnv resolves the container's env in order: a value can reference only earlier variables.
func (c container) resolveEnv(ctx context.Context) (envVariables, error) {
	if len(c.EnvFrom) > 0 {
		return nil, errors.New("envFrom is not supported")
	}
	env := envVariables{}
	for _, variable := range c.Env {
		value := env.expandReferences(variable.Value)
		if variable.ValueFrom != nil {
			var err error
			if value, err = c.pod.resolveValueFrom(ctx, variable.ValueFrom); err != nil {
				return nil, fmt.Errorf("env %s: %w", variable.Name, err)
			}
		}
		env[variable.Name] = value
	}
	return env, nil
}

func (p *pod) resolveValueFrom(ctx context.Context, source *corev1.EnvVarSource) (string, error) {
	switch {
	case source.FieldRef != nil:
		return p.resolveFieldRef(source.FieldRef.FieldPath)
	case source.SecretKeyRef != nil:
		ref := source.SecretKeyRef
		data, err := p.readSecret(ctx, ref.Name)
		if _, ok := data[ref.Key]; err == nil && !ok {
			err = fmt.Errorf("secret %s has no key %s", ref.Name, ref.Key)
		}
		return data[ref.Key], err
	case source.ConfigMapKeyRef != nil:
		ref := source.ConfigMapKeyRef
		configMap, err := p.node.API.ConfigMaps(p.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		value, ok := configMap.Data[ref.Key]
		if !ok {
			return "", fmt.Errorf("ConfigMap %s has no key %s", ref.Name, ref.Key)
		}
		return value, nil
	}
	return "", errors.New("only fieldRef, configMapKeyRef and secretKeyRef are supported")
}

func (p *pod) resolveFieldRef(path string) (string, error) {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	value, ok := map[string]string{
		"metadata.annotations": p.Annotations[key],
		"metadata.labels":      p.Labels[key],
		"metadata.name":        p.Name,
		"metadata.namespace":   p.Namespace,
		"metadata.uid":         string(p.UID),
		"spec.nodeName":        p.host.name,
		"status.hostIP":        p.host.address,
		"status.podIP":         p.host.address,
	}[path]
	if !ok {
		return "", fmt.Errorf("field %s is not supported", path)
	}
	return value, nil
}

func (p *pod) readSecret(ctx context.Context, name string) (map[string]string, error) {
	secret, err := p.node.API.Secrets(p.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, nil
}
