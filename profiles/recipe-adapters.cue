package profiles

// The device files of the InfiniBand adapters with these numbers.
_adapters: {
	numbers: [...int]
	files: [
		"/dev/infiniband/rdma_cm",
		for number in numbers for kind in ["uverbs", "umad", "issm"] {"/dev/infiniband/\(kind)\(number)"},
	]
}
