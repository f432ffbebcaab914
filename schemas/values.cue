package schemas

// #Count is a positive integer.
#Count: int & >=1 & <=1_000_000_000 @expected("an integer from 1 to a billion")

// #CountOrZero is an integer that may be zero.
#CountOrZero: int & >=0 & <=1_000_000_000 @expected("an integer from 0 to a billion")

// #Time is a length of time, with units or in one of Slurm's formats.
#Time: =~"^[0-9]" | =~"^(?i)(unlimited|infinite)$" | int & >=0 @expected(#"a time such as "90m", "12h", "30d" or "1-12:00:00""#) @unit(time)

// #Size is an amount of memory or storage, as a Kubernetes quantity.
#Size: =~"^[0-9]" | int & >0 @expected(#"a size with a unit, such as "200Gi""#) @unit(size)

// #CPUs is a number of hardware threads, as a Kubernetes quantity.
#CPUs: number & >0 & <=100_000 | =~#"^([1-9][0-9]{0,4}(\.[0-9]+)?|0\.[0-9]*[1-9]|[1-9][0-9]{0,7}m)$"# @expected(#"a number of CPUs such as 32 or "500m""#)

// #Scalar is a value that is written out as text.
#Scalar: string | number | bool @expected("text, a number or a boolean")

// #Text is literal text, or text with variables that are expanded at run time.
#Text: #Scalar | #Expand @expected(#"text, a number, a boolean or {expand: "..."}"#)

// #Path is a file or directory.
#Path: =~"^[^-]" | #Expand @expected(#"a path, or {expand: "..."}"#)

// #Expand is one word that contains variables. An unset variable stops the job.
#Expand: {
	// Text with $NAME, ${NAME} and ${NAME:-default}. $$ is a dollar sign.
	expand!: =~#"^([^$]|\$\$|\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*(:-([^$}\x00-\x1f]|\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\})*)?\})*$"# @expected("text with no commands, in which each $ starts $NAME, ${NAME}, ${NAME:-default} or $$")
}

// #Env maps variables to their values. null removes a variable.
#Env: [#Variable]: #Text | null @expected(#"text, a number, a boolean, null or {expand: "..."}"#)

// #Variable is the name of an environment variable.
#Variable: =~#"^[A-Za-z_]\w*$"# @expected("a variable name of letters, digits and underscores")

// #FlagName is a key of `run.flags`.
#FlagName: =~#"^\S+$"# @expected(#"one word, such as "--lr" or "trainer.max_steps=""#)

// #Lines is shell code, as one text or as a list of lines.
#Lines: string | [...string] @expected("shell code, as text or as a list of lines")

// #Line is one line of text.
#Line: =~#"^[^\x00-\x1f]+$"# @expected("one line of text")

// #Word is text without white space.
#Word: =~#"^[^\s\x00-\x1f]+$"# @expected("text without spaces")

// #AbsolutePath is a path from the root.
#AbsolutePath: =~#"^/[^\x00-\x1f]+$"# @expected(#"an absolute path such as "/data""#)

// #Bucket is a directory in Cloud Storage.
#Bucket: =~#"^gs://[^\s/]+(/.*)?$"# @expected(#"a directory such as "gs://bucket/data""#)

// #ObjectName is the name of a Kubernetes object.
#ObjectName: =~#"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"# @expected("a Kubernetes name of lower-case letters, digits, dashes and dots") @rule(invalid-name)
