package e2e

// Two nodes of two processes, with text that a shell, YAML or the kubelet could interpret.
specialCharacters: {
	name:        "special-characters"
	nodes:       2
	gpusPerNode: 2
	run: {
		script: "train.py"
		// The program must receive exactly args.json. torchrun could parse --log as a prefix of --log-dir.
		args: [
			"two words", "it's", "say \"hi\"", "$$", "$(id)", "$(HOME)", "$HOME", "`id`", "${local_rank}", "*", "",
			"line\nbreak", "naïve 日本語", "back\\slash", "#", "~", "a;b&c", "100%", "--log",
		]
		flags: "--lr": 4e-3
	}
	env: SPECIAL_CHARACTERS: "it's \"$$\" $(API_TOKEN) $HOME\n*"
	secrets: API_TOKEN: {name: "api", file: "secret.txt"}
}
