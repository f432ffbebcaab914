package profiles

import "encoding/json"

// The annotations that join a GKE pod to extra networks, from eth<first> on.
_gke: {
	names: [...string]
	first: int
	annotations: {
		"networking.gke.io/default-interface": *"eth0" | string
		"networking.gke.io/interfaces": *json.Marshal([
			{interfaceName: "eth0", network: "default"},
			for i, name in names {interfaceName: "eth\(first+i)", network: name},
		]) | string
	}
}
