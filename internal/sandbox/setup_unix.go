//go:build unix

package sandbox

type mountKind int

const (
	mountReadOnly  mountKind = iota // the host's Target, where it is already in view
	mountVisible                    // the host's Target, read-only
	mountWritable                   // the host's Target
	mountPrivate                    // an empty, writable folder
	mountHidden                     // an empty folder, or a file that holds Data
	mountLink                       // a link to Data
	mountTerminals                  // pseudo-terminals of its own
	mountCache                      // an overlay that may fail
	mountTrial                      // an overlay that must not
)

// mount is one change to the view of the files that a namespace gives.
type mount struct {
	Kind   mountKind
	Target string
	Data   string
	// Layer is the scratch folder of an overlay. Without one, writes are kept in
	// memory.
	Layer string
}

// rules are what Landlock allows.
type rules struct {
	Writable []string
	Devices  []string
	Sockets  []string
	// Hidden files cannot be read, except under Writable and Readable.
	Hidden, Readable []string
}
