_cofipipe() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=
  # Bash cuts --flag=value into three words.
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD-2]}
  fi
  if ((COMP_CWORD == 1)); then
    words='{{range .}}{{.Name}} {{end}}'
  else
    case "${COMP_WORDS[1]} $previous $word" in
{{- range $command := .}}
{{- range .Values}}
      '{{$command.Name}} {{.Flag}} '*) words='{{.Choices}}' ;;
{{- end}}
      '{{.Name}} '*' -'*) words='{{.Flags}}' ;;
      '{{.Name}} '*) words='{{.Arguments}}' ;;
{{- end}}
    esac
  fi
  # Where no word fits, the shell offers files.
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _cofipipe cofipipe
