package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/console"
	"github.com/orbit/orbit/controller"
)

const tokenVariable = "ORBIT_SERVE_TOKEN"

func serveCommand(a *app) *cobra.Command {
	var (
		addr  string
		hosts []string
	)
	command := &cobra.Command{
		Use: "serve [DIR...]", GroupID: groupServe,
		Short: "Serve the web console and the HTTP API",
		Long: "Serve the web console and the HTTP API for this workspace, or for each DIR. Runs go on when the server ends.\n" +
			"The address that it prints holds a token, which is new each time unless " + tokenVariable + " gives one.",
		Example: "  orbit serve\n  orbit serve ~/code/api ~/code/web --addr 127.0.0.1:9000",
		RunE: func(command *cobra.Command, dirs []string) error {
			host, port, err := net.SplitHostPort(addr)
			if err != nil {
				return fmt.Errorf("--addr must be HOST:PORT, such as 127.0.0.1:8899, and %q is not", addr)
			}
			a.began = true
			if a.dir != "" || len(dirs) == 0 {
				dirs = append([]string{a.dir}, dirs...)
			}
			host = cmp.Or(host, "127.0.0.1") // leaving it out must not open every interface
			token := cmp.Or(os.Getenv(tokenVariable), rand.Text())
			_ = os.Unsetenv(tokenVariable) // no driver, hook or command needs it
			server, err := console.New(console.Config{Dirs: dirs, SettingsFile: a.settingsFile, Token: token, Hosts: append(hosts, host)})
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
			if err != nil {
				return &controller.Error{Code: "ORBIT_LISTEN_FAILED", Message: err.Error() + "; choose another address with --addr, where port 0 takes any free one"}
			}
			a.announce(listener.Addr().(*net.TCPAddr), token, server.Workspaces())
			if err := server.Serve(command.Context(), listener); err != nil {
				fmt.Fprintln(os.Stderr, "orbit:", err) // standard output has had its one object
				a.exitCode = controller.ExitFailed
			}
			return nil
		},
	}
	command.Flags().StringVar(&addr, "addr", "127.0.0.1:8899", "where to listen, as HOST:PORT")
	command.Flags().StringArrayVar(&hosts, "allow-host", nil, "another name by which the server is reached, such as a proxy's (repeats)")
	return command
}

func (a *app) announce(at *net.TCPAddr, token string, workspaces []console.Workspace) {
	host := at.IP.String()
	if at.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	base := "http://" + net.JoinHostPort(host, strconv.Itoa(at.Port))
	link := base + "/?token=" + url.QueryEscape(token)
	a.print(true, map[string]any{"ok": true, "url": link, "base_url": base, "token": token, "workspaces": workspaces}, link)
	if !at.IP.IsLoopback() {
		fmt.Fprintln(os.Stderr, "Warning: other machines can reach this address, and the token travels unencrypted. Prefer an SSH tunnel or a TLS proxy.")
	}
	fmt.Fprintln(os.Stderr, "Open that address in a browser. Ctrl-C ends the server, and runs go on.")
}
