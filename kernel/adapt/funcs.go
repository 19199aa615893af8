package adapt

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/orbit/orbit/kernel"
)

// A Func is a tool that runs in this process.
type Func struct {
	Name, Description string
	Schema            json.RawMessage // nil accepts any object
	ReadOnly          bool
	// Run returns a result that can be encoded as JSON. Nothing can kill it, so
	// it must return soon after its context ends.
	Run func(ctx context.Context, world World, args json.RawMessage) (any, error)
}

// A World is a Func's clock and randomness, so that its caller can fix both.
// A nil field means the real thing.
type World struct {
	Now    func() time.Time
	Random func() float64 // in [0, 1)
}

type funcPeer struct {
	world World
	funcs map[string]Func
}

func startFuncs(world World, funcs []Func) (peer, catalog, error) {
	if world.Now == nil {
		world.Now = time.Now
	}
	if world.Random == nil {
		world.Random = rand.Float64
	}
	p := &funcPeer{world: world, funcs: map[string]Func{}}
	var c catalog
	for _, f := range funcs {
		p.funcs[f.Name] = f
		c.offers = append(c.offers, offer{f.Name, f.Description, f.Schema, f.ReadOnly})
	}
	return p, c, nil
}

func (p *funcPeer) call(ctx context.Context, tool string, args json.RawMessage) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = kernel.Errorf(kernel.CodePanic, "%s: %v", tool, value)
		}
	}()
	value, err := p.funcs[tool].Run(ctx, p.world, args)
	if err != nil {
		return Result{}, toolFailed(err.Error())
	}
	if said, ok := value.(string); ok {
		return Result{Text: said}, nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return Result{}, toolFailed("the result is not JSON: " + err.Error())
	}
	return valueResult(encoded), nil
}

func (*funcPeer) alive() bool { return true }
func (*funcPeer) close()      {}
