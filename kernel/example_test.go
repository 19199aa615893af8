package kernel_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/orbit/orbit/kernel"
)

// A custom channel is recorded, and then replayed without it.
func Example() {
	weather := kernel.Channel{Name: "weather", Methods: map[string]kernel.Method{
		"today": {Run: kernel.Handle(func(_ context.Context, city string) (string, error) {
			fmt.Println("(asking the weather service)")
			return "rain in " + city, nil
		})},
	}}
	program := func(g *kernel.Gateway, city string) {
		call := kernel.Call{Channel: "weather", Method: "today", Args: city}
		fmt.Println(g.Stream("main").Invoke[string](context.Background(), call))
	}

	var trace bytes.Buffer
	journal, key := kernel.NewJournal(&trace), []byte("a secret")
	program(kernel.New(kernel.Config{Journal: journal, Channels: []kernel.Channel{weather}}), "Oslo")
	if err := journal.Seal(key); err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernel.Audit(bytes.NewReader(trace.Bytes()), key).Detail)

	records, err := kernel.NewReader(&trace, kernel.Position{}).Rest()
	if err != nil {
		log.Fatal(err)
	}
	for _, city := range []string{"Oslo", "Lima"} {
		replay := kernel.New(kernel.Config{})
		replay.Expect(records)
		program(replay, city)
	}
	// Output:
	// (asking the weather service)
	// rain in Oslo <nil>
	// the chain of 2 records is intact, and every seal matches the key
	// rain in Oslo <nil>
	//  call drift at main #0: the arguments of weather.today differ: recorded "Oslo", called "Lima"
}
