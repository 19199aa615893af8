package script

import (
	"fmt"
	"os"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
	"github.com/orbit/orbit/kernel/llm"
)

// channels builds what the configuration offers a script.
func (o *Options) channels() (offered []kernel.Channel, release func(), err error) {
	model := channels.Model(channels.Mock{}, kindMock)
	if c := o.Config.LLM; c.Kind == kindServer {
		model = channels.Model(llm.Retrying(llm.New(llm.Endpoint{BaseURL: c.BaseURL, APIKey: c.APIKey})), c.Model)
	}
	offered = []kernel.Channel{channels.Memory(), model, o.commands()}
	for _, adapter := range o.Adapters {
		if o.Tier.NoAdapters {
			adapter = disabled(adapter, "the "+o.Tier.Name+" tier allows no adapters")
		}
		offered = append(offered, adapter)
	}
	if !o.Config.File.Enabled {
		off := disabled(channels.Files(nil, nil), "files are off: set ORBIT_FILE_ROOT, or file.enabled and file.rootDir in "+ConfigName)
		return append(offered, off), func() {}, nil
	}
	dir := within(o.Dir, o.Config.File.RootDir)
	_ = os.MkdirAll(dir, 0o777) // opening it says what is wrong
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("open file.rootDir: %w", err)
	}
	return append(offered, channels.Files(root, o.GuardPath)), func() { _ = root.Close() }, nil
}

func (o *Options) commands() kernel.Channel {
	shell := o.Config.Shell
	commands := channels.Commands{Allow: shell.AllowedCommands, Dir: o.Dir, Launch: o.LaunchCommand}
	if commands.Launch == nil {
		commands.Launch = o.Launch
	}
	for _, name := range shell.EnvAllowlist {
		if value, ok := os.LookupEnv(name); ok {
			commands.Env = append(commands.Env, name+"="+value)
		}
	}
	if !shell.Enabled {
		return disabled(commands.Channel(), "commands are off: set ORBIT_SHELL_ALLOW, or shell.enabled and shell.allowedCommands in "+ConfigName)
	}
	return commands.Channel()
}

// disabled returns a channel that refuses each of another's methods, saying why.
func disabled(channel kernel.Channel, why string) kernel.Channel {
	methods := map[string]kernel.Method{}
	for name, method := range channel.Methods {
		methods[name] = kernel.Method{Writes: method.Writes, Unmetered: true, Admit: func(kernel.Request) error {
			return &kernel.Error{Code: kernel.CodeDenied, Message: why}
		}}
	}
	return kernel.Channel{Name: channel.Name, Methods: methods}
}
