package secret

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"trainc.dev/trainc/internal/source"
)

const (
	hexDigits    = "0123456789abcdef"
	letters      = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	base64Digits = letters + "0123456789+/"
)

func generateString(random *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// contexts each contain one credential, at the section sign.
var contexts = []string{
	"export WANDB_API_KEY=§",
	"export WANDB_KEY='§' # mine",
	`WANDB_API_KEY="${WANDB_API_KEY:-§}"`,
	"#SBATCH --export=ALL,HF_TOKEN=§,A=1",
	"# export AWS_SECRET_ACCESS_KEY=§",
	"setenv COMET_API_KEY §",
	"aws configure set aws_secret_access_key §",
	`env: WANDB_API_KEY: "§"`,
	`apiKey: *"§" | string`,
	`{"hfToken": "§"}`,
	"token: >-\n  §\n",
	`os.environ["WANDB_API_KEY"] = "§"`,
	"- name: WANDB_API_KEY\n  value: §\n",
	"- name: WANDB_API_KEY\r\n  # ours\r\n  value: \"§\"\r\n",
	"- name: A\n  value: b\n- value: §\n  name: WANDB_API_KEY\n",
	"# - name: WANDB_API_KEY\n#   value: §\n",
	`[{name: "A", value: "b"}, {"name": "API_KEY", "value": "§"}]`,
	"train.py --wandb-api-key § --lr 1",
	"train.py --wandb_key=§",
	"train.py --api-key \\\n  §",
	"args:\n- --token\n- §\n",
	`args: ["--token", "§"]`,
	"train.py logger.wandb.api_key=§",
	`bash -c "export HF_TOKEN=\"§\"; run"`,
	"docker login -u me -p § registry.example.com",
	"echo § | docker login --password-stdin",
	`curl -H "Authorization: Bearer §" https://example.com`,
	"wget https://example.com/data?token=§&page=2",
	"azcopy copy 'https://a.example.com/c?sv=2024-11-04&sig=§&sp=r' .",
	"SAS='sig=§&sp=r'",
	`TRACKER_TOKEN="${A:-${B:-§}}"`,
	"K=§\nL=${K}\nexport HF_TOKEN=\"$L\"",
	"KEYS=(§)\ntrain.py --api-key ${KEYS[0]}",
	"- name: K\n  value: §\n- name: HF_TOKEN\n  value: $(K)\n",
	"K=§\ndocker login -u ${NAME} -p ${K}",
	`env: HF_TOKEN: {expand: "${T:-§}"}`,
	`flags: "--api-key": ["§"]`,
}

// wordContexts cannot contain a slash.
var wordContexts = []string{
	"wandb login §",
	"K=§\nwandb login $K",
	"K=§\ngit clone https://me:$K@example.com/repo",
	"train.py --use_wandb §",
	"wandb login --relogin --host https://example.com §",
	`command: ["wandb", "login", "§"]`,
	`python -c "import wandb; wandb.login(key='§')"`,
	"git clone https://me:§@example.com/repo",
	"git clone https://§@example.com/repo",
}

func TestCredentialsAreDetectedByContextAndMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	checkDetected := func(context, value string) {
		text := strings.Replace(context, "§", value, 1)
		diagnostics := Scan(source.NewFile("job", text))
		if len(diagnostics) != 1 {
			t.Fatalf("%q: %d diagnostics, expected 1", text, len(diagnostics))
		}
		pos := diagnostics[0].Pos
		if actual := strings.Split(text, "\n")[pos.Line()-1][pos.Column()-1:][:pos.Len()]; actual != value {
			t.Fatalf("%q: diagnostic covers %q", text, actual)
		}
		if masked := Mask(text); strings.Contains(masked, value[5:15]) {
			t.Fatalf("%q is masked as %q", text, masked)
		}
	}
	for range 20 {
		for _, context := range contexts {
			checkDetected(context, generateString(random, hexDigits, 40))
			checkDetected(context, generateString(random, base64Digits, 40))
		}
		for _, context := range wordContexts {
			checkDetected(context, generateString(random, hexDigits, 40))
		}
	}
}

func TestPasswordsAreDetectedAndMasked(t *testing.T) {
	words := []string{"winter2031", "/winter2031", "/Xk3/j9fQ2", "/w1nt3r/x", "/wintertime", "!winter2031", "@dm1n-winter"}
	phrases := append([]string{"correct horse battery", "winter for 2031"}, words...)
	for context, passwords := range map[string][]string{
		`export DB_PASSWORD="§"`:                      append(phrases, "winter(2031)", "$winter2031!", "win{ter!2031}", `win\"ter2031`),
		`train.py --db-password '§' --lr 1`:           phrases,
		`setup: ["export DB_PASSWORD=\"§\""]`:         phrases,
		`DB_PASSWORD=${P:-§}`:                         phrases,
		`env: DB_PASSWORD: expand: "${P:-§}"`:         phrases,
		`flags: "--password": ["§"]`:                  phrases,
		"K='§'\nexport DB_PASSWORD=$K":                phrases,
		`curl -sSu "bob:§" https://example.com`:       phrases,
		"- name: DB_PASSWORD\n  value: § # ours\n":    phrases[:5],
		"DB_PASSWORD:\n  value: §\n":                  phrases[:5],
		"export DB_PASSWORD=§":                        append(words, `two\ words2`),
		"curl -u bob:§ https://example.com":           words,
		"curl https://example.com --user=bob:§":       words,
		"P=§\ncurl -u $USER:$P https://example.com":   words,
		"DSN='Uid=bob;PWD={§};'":                      words,
		"DB_PASSWORD=$'§'":                            phrases,
		"mysql -h db -p§":                             words,
		`DSN="Server=db;Uid=bob;Pwd=§;Encrypt=yes"`:   words,
		"cat >job.sh <<EOF\nfit --password '§'\nEOF":  phrases,
		"cat <<EOF\nUsage\nEOF\nfit --password '§'\n": phrases,
	} {
		for _, password := range passwords {
			text := strings.Replace(context, "§", password, 1)
			if ranges := Find("job", text); len(ranges) != 1 || text[ranges[0].Start:ranges[0].End] != password {
				t.Errorf("%q: found the ranges %v, expected that of %q", text, ranges, password)
			}
			if masked := Mask(text); masked != strings.Replace(context, "§", Redacted, 1) {
				t.Errorf("%q is masked as %q", text, masked)
			}
		}
	}
}

func TestIncludes(t *testing.T) {
	for text, expected := range map[string]string{
		"source ./env.sh; run":                        "./env.sh",
		`[ -f x ] && . "conf/a" 1`:                    "conf/a",
		`source "$(dirname "${BASH_SOURCE[0]}")/a"`:   "a",
		`source "$ROOT"/conf/a.sh`:                    "conf/a.sh",
		`setup: ["source a.sh"]`:                      "a.sh",
		"docker run --env-file=vars image":            "vars",
		"export $(grep -v '^#' conf/.env | xargs)":    "conf/.env",
		"HF_TOKEN=$(cat token.txt)":                   "token.txt",
		"COMMIT=$(cat commit.txt); pip install . a":   "",
		"source ~/.env $HOME/.env; source /etc/a.env": "",
	} {
		actual := ""
		for _, include := range scanDocument("job", text).includes {
			actual += include.Path
		}
		if actual != expected {
			t.Errorf("%q includes %q, expected %q", text, actual, expected)
		}
	}
}

func TestTruncatedTextIsScanned(t *testing.T) {
	for _, context := range slices.Concat(contexts, wordContexts, []string{`curl -u "a:${B:-\"c\"}" $(cat x); PASSWORD: a\ b`}) {
		for end := range len(context) {
			if masked := Mask(context[:end]); masked == "" && end > 0 {
				t.Errorf("%q is masked as the empty string", context[:end])
			}
		}
	}
}

func TestVendorTokensNeedNoContext(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, value := range []string{
		"hf_" + generateString(random, letters, 34),
		"ghp_" + generateString(random, letters, 36),
		"AKIA" + generateString(random, letters[26:], 16),
		"glpat-" + generateString(random, letters, 20),
		"-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(generateString(random, base64Digits, 64)+"\n", 20) + "-----END PRIVATE KEY-----",
	} {
		for _, context := range []string{"# see §\n", "HUB=${HUB:-§}", "[§, a]", "f(§)"} {
			text := strings.Replace(context, "§", value, 1)
			if diagnostics := Scan(source.NewFile("job", text)); len(diagnostics) != 1 || !IsLiteral("", value) {
				t.Errorf("%q: %d diagnostics, expected 1", text, len(diagnostics))
			}
		}
	}
}

func TestNonCredentialsAreNotReported(t *testing.T) {
	digest := generateString(rand.New(rand.NewPCG(5, 6)), hexDigits, 40)
	for _, text := range []string{
		`export HF_TOKEN="<your token>"`,
		"export HF_TOKEN=hf_" + strings.Repeat("x", 34),
		"export HF_TOKEN=\nexport A=§",
		"export WANDB_API_KEY=$(cat ~/.key) OTHER_TOKEN=${TOKEN} PASSWORD=$1",
		"export WANDB_API_KEY=YOUR_WANDB_API_KEY_1234567890",
		"export TOKENIZERS_PARALLELISM=false EOS_TOKEN=endoftext50256",
		"export TOKEN_FILE=/run/§ CACHE_KEY=§ PUBLIC_KEY=§",
		"git checkout §; fit.py --max-tokens 4096 --revision § --tokenizer gpt2-xl-v1",
		"image: registry.example.com/token@sha256:§",
		`secrets: WANDB_API_KEY: {name: "wandb", key: "api-key", file: "~/.key"}`,
		`mounts: "/keys": secret: "team-a-keys-2024"`,
		"- name: HF_TOKEN\n  valueFrom:\n    secretKeyRef: {name: hf-token, key: token}\n- name: COMMIT\n  value: §\n",
		"- name: COMMIT\n  value: §\n- name: HF_TOKEN\n  value: \"\"\n",
		"password: {{ .Values.password }}\nexistingSecret: pg-16-auth\ntoken: myHuggingFaceAccessToken",
		"connect(password=args.password); PASSWORD=changeme",
		"git clone https://me:${TOKEN}@example.com/a ssh://git@example.com:22/b https://user:password@example.com",
		"wandb login $WANDB_API_KEY; ssh login -p 2222",
		"# Get a token from the settings page, and a password from your admin.",
		"usage() {\n  cat >&2 <<-'TEXT'\n  $0 --db-password 'winter2031'\nTEXT\n}",
		`echo "Usage: $0 --password winter2031"`,
		`read -p "Password: " reply; echo "step 1"; print("password: ", a1, "b")`,
		`PASSWORD="enter it at login 2"; DB_PASSWORD="${DB_PASSWORD:?must be set}"; PASSWORD=${P:-not-provided}`,
		"DB_PASSWORD=/run/secrets/db1 A_PASSWORD=/gpfs01/a B_PASSWORD=/db1.txt C_PASSWORD=~bob1/a D_PASSWORD=@PASSWORD1@",
		"DB_PASSWORD: *password1\nA_PASSWORD: !vault abc123\nB_PASSWORD: {{ .Values.a1 | quote }}",
		"docker run -u 1000:100000 image; curl -u $USER:$TOKEN; curl -u bob; cd a;pwd=$(pwd);PWD=/work1/a",
		"COMMIT=§\ntrain.py --wandb_run_id $COMMIT --wandb-group § --use_wandb true",
		"HOST=registry1a2b3c4d5e.example.com\ndocker login $HOST",
		"FILE=winter2031\nDB_PASSWORD=$(cat $FILE)",
		"name: train-2031\nrun: fit --password $name",
		"base64 -d <<EOF\nUh8g+uuPwd+§\nEOF",
		"wget 'https://a.example.com/c?sig=${SAS}&sp=r'",
	} {
		text = strings.ReplaceAll(text, "§", digest)
		if diagnostics := Scan(source.NewFile("job", text)); len(diagnostics) > 0 {
			t.Errorf("%q: %s at %s", text, diagnostics[0].Message, diagnostics[0].Pos)
		}
	}
}

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq("HF_TOKEN --wandb-api-key apiKey DB_PASS PGPASSWORD AWS_SECRET_ACCESS_KEY hfToken2") {
		if !IsName(name) {
			t.Errorf("%s is a credential's name", name)
		}
	}
	for name := range strings.FieldsSeq("TOKENIZERS_PARALLELISM --max-tokens EOS_TOKEN TOKEN_FILE PWD key --input-key secretName") {
		if IsName(name) {
			t.Errorf("%s is not a credential's name", name)
		}
	}
}

func TestPasswordsNeedNoEntropy(t *testing.T) {
	if !IsLiteral("DB_PASSWORD", "winter2031") || IsLiteral("WANDB_PROJECT", "winter2031") {
		t.Error("only the name should make winter2031 a credential")
	}
}

func TestEveryVendorRuleCompiles(t *testing.T) {
	rules := map[string]bool{}
	for _, words := range getKeywordIndex() {
		for _, word := range words {
			rules[word.rule.get().ID] = true
		}
	}
	if len(rules) < 200 {
		t.Errorf("read %d rules; has the layout of gitleaks' file changed?", len(rules))
	}
}
