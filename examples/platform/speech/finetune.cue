// Half a node, with the team's image and the site's time limit.
package speech

job: {
	profile: onprem
	gpus:    4
	run: module: "speech.finetune"
	mounts: "/data": {volume: "datasets", subPath: "audio"}
}
