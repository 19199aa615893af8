package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/orbit/orbit/internal/testenv"
)

const outerNamespace = "ORBIT_TEST_OUTER_NAMESPACE"

// rerun runs this test binary again under other conditions.
func rerun(t *testing.T, attr *syscall.SysProcAttr, args ...string) {
	t.Helper()
	// A copy, since another user cannot enter the folder that go test builds in.
	s := newSite(t)
	binary, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	syscall.ForkLock.RLock() // a fork would keep the file busy
	err = os.WriteFile(s.root+"/test", binary, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, errors.Join(err, os.Chmod(s.root, 0o755)))
	outer, err := os.Readlink("/proc/self/ns/user")
	must(t, err)
	cmd := exec.Command(s.root+"/test", append(args, "-test.v")...)
	// What these runs skip is skipped by design, so CI is not passed on.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GORACE=atexit_sleep_ms=0", outerNamespace + "=" + outer, rustupHome()}
	cmd.Dir, cmd.SysProcAttr = "/", attr
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("the second run failed: %v", err)
	}
}

// nested makes this user root of a user namespace, with others as asked.
func nested(flags uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | flags,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

// isNested reports whether this process is in a namespace that rerun made.
func isNested() bool {
	own, err := os.Readlink("/proc/self/ns/user")
	return err == nil && os.Getenv(outerNamespace) != "" && os.Getenv(outerNamespace) != own
}

func TestAgainAsAnOrdinaryUser(t *testing.T) {
	needLevel(t, Namespaces)
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run as one")
	}
	t.Parallel()
	rerun(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}, "-test.skip=Again|Project|Output|Sentinel")
}

func TestAgainWithNamespacesDenied(t *testing.T) {
	if !isNested() {
		needLevel(t, Namespaces)
		needLandlock(t, minLandlock)
		t.Parallel()
		rerun(t, nested(0), "-test.run=^TestAgainWithNamespacesDenied$")
		return
	}
	// The limit belongs to the namespace, so the host's stays as it is.
	must(t, os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0))
	level, detail := Probe()
	if level != Landlock {
		t.Fatalf("level %s: %s", level, detail)
	}
	contains(t, detail, "namespaces are forbidden")
	s := newSite(t)
	s.commitAll()
	box, sentinel := s.open(), Watch(s.Policy)
	temp := box.ok(`echo x > .git/hooks/pre-commit; printf %s "$TMPDIR"`)
	contains(t, sentinel.Verify(), ".git/hooks/pre-commit was added (undone)")
	must(t, box.Close())
	for deadline := time.Now().Add(time.Minute); exists(temp); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s was left behind", temp)
		}
	}
	s.Overlay = s.root + "/trial"
	if _, err := Open(s.Policy); !errors.Is(err, ErrNoOverlay) {
		t.Errorf("an overlay without namespaces: %v", err)
	}
	// The Go project is left out: with no overlay it compiles the standard library.
	rerun(t, nil, "-test.skip=Again|GoProject|Output|Sentinel|Resolved")
}

func needLandlock(t *testing.T, version int) {
	t.Helper()
	if landlockVersion() < version {
		testenv.Missing(t, fmt.Sprint("Landlock ABI ", version))
	}
}

func TestParentIsOutOfReach(t *testing.T) {
	s := newSite(t)
	box := s.open()
	box.fails(fmt.Sprintf("grep -qa . /proc/%d/environ", os.Getpid()), "ls /proc/$PPID/fd/3/", "head -c1 /proc/$PPID/environ")
	if landlockVersion() >= 6 {
		box.fails("kill -0 $PPID", fmt.Sprint("kill -0 ", os.Getpid()))
	}
	var held uint64
	if _, err := fmt.Sscanf(box.ok("grep CapEff /proc/self/status"), "CapEff: %x", &held); err != nil || held&^rootKeeps != 0 {
		t.Errorf("capabilities %x, %v", held, err)
	}
}

func TestInheritedDescriptorsStayOutside(t *testing.T) {
	file, err := os.Open(os.DevNull)
	must(t, err)
	defer file.Close()
	leaked, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD, 100) // without close-on-exec
	must(t, err)
	defer unix.Close(leaked)
	newSite(t).open().ok(fmt.Sprintf("test -e /proc/self/fd/1; test ! -e /proc/self/fd/%d", leaked))
}

func TestTempAndDevicesArePrivate(t *testing.T) {
	needLevel(t, Namespaces)
	other := newSiteIn(t, "/tmp")
	box := newSite(t).open()
	box.ok(fmt.Sprintf("test ! -e %s; mkdir %[1]s; touch %[1]s/new /dev/shm/new", other.root))
	other.holds("../new", absent)
	box.prints("echo /dev/*", "/dev/fd /dev/full /dev/null /dev/ptmx /dev/pts /dev/random /dev/shm /dev/stderr /dev/stdin /dev/stdout /dev/tty /dev/urandom /dev/zero")
}

func TestRootWorksInAnotherUsersCheckout(t *testing.T) {
	s := newSite(t)
	if os.Chown(s.Workspace, 1234, 1234) != nil {
		t.Skip("only root can give a folder away")
	}
	s.open().prints("touch f; chown 1234 f; stat -c %u . f", "1234\n1234")
}

func TestHostSocketsAreHidden(t *testing.T) {
	needLevel(t, Namespaces, Landlock)
	s := newSite(t)
	var dials []string
	if level, _ := Probe(); level == Namespaces {
		s.Env = append(s.Env, "SSH_AUTH_SOCK="+newSiteIn(t, "/tmp").root+"/agent")
		dials = append(dials, listen(t, "unix", environ(s.Env).get("SSH_AUTH_SOCK")))
	}
	if landlockVersion() >= 9 {
		s.Writable = []string{s.root + "/granted"}
		granted := listen(t, "unix", s.Writable[0])
		s.open().prints(granted, "hello")
		dials = append(dials, listen(t, "unix", s.root+"/socket"), listen(t, "unix", "@"+s.root))
	}
	s.Network = true
	box := s.open()
	box.fails(dials...)
	if box.Level() == Namespaces {
		s.GitCredentials = true
		s.open().prints(self(t, "client unix $SSH_AUTH_SOCK"), "hello")
	}
}

// systemd keeps the resolver's settings under /run, which the sandbox empties.
func TestNamesAreResolvedWithNetwork(t *testing.T) {
	testenv.Need(t, "getent")
	if needLevel(t, Namespaces); !isNested() {
		rerun(t, nested(unix.CLONE_NEWNS|unix.CLONE_NEWNET), "-test.run=^TestNamesAreResolvedWithNetwork$")
		return
	}
	s := newSite(t)
	must(t, errors.Join(raiseLoopback(), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")))
	must(t, unix.Mount("tmpfs", "/run", "tmpfs", 0, ""))
	s.put("/run/resolve/stub.conf", "nameserver 127.0.0.1\n")
	s.put("../etc/nsswitch.conf", "hosts: dns\n")
	must(t, os.Symlink("../run/resolve/stub.conf", s.root+"/etc/resolv.conf"))
	must(t, unix.Mount(s.root+"/etc", "/etc", "", unix.MS_BIND, ""))
	server, err := net.ListenPacket("udp", "127.0.0.1:53")
	must(t, err)
	defer server.Close()
	go answerNames(server)
	s.Network = true
	box := s.open()
	box.prints("cat /etc/resolv.conf", "nameserver 127.0.0.1")
	contains(t, box.ok("getent hosts orbit.test"), "192.0.2.7")
}

func answerNames(server net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, client, err := server.ReadFrom(packet)
		var message dnsmessage.Message
		if err != nil || message.Unpack(packet[:n]) != nil {
			return
		}
		message.Response, message.RecursionAvailable = true, true
		if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
			message.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: [4]byte{192, 0, 2, 7}},
			}}
		}
		reply, _ := message.Pack()
		_, _ = server.WriteTo(reply, client)
	}
}
