package commands

import (
	"fmt"

	"github.com/cofipipe/cofipipe/pipeline"
)

// bashCompletion asks the program which words may follow the command, and falls back on file names.
const bashCompletion = `_cofipipe() {
  local word=${COMP_WORDS[COMP_CWORD]} command=
  [[ -z $word && ${COMP_WORDS[COMP_CWORD-1]} == -* ]] && return
  ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
  COMPREPLY=($(compgen -W "$(SHELL=bash cofipipe $command --generate-bash-completion 2>/dev/null)" -- "$word"))
}
complete -o default -F _cofipipe cofipipe`

func completionCommand() command {
	return command{
		name: "completion", arguments: "bash|zsh|fish", least: 1, most: 1, words: []string{"bash", "zsh", "fish"},
		usage:    "print a script that completes commands and flags in a shell",
		examples: "  source <(cofipipe completion bash)\n  cofipipe completion fish | source",
		action: func(c *call) (err error) {
			script := bashCompletion
			switch shell := c.Args().First(); shell {
			case "bash":
			case "zsh":
				script = "autoload -Uz compinit bashcompinit && compinit && bashcompinit\n" + script
			case "fish":
				script, err = c.App.ToFishCompletion()
			default:
				return pipeline.Usagef("completion takes bash, zsh or fish, not %q", shell)
			}
			fmt.Fprintln(c.out, script)
			return err
		},
	}
}
