// Command generate rewrites the files that come from the declarations of the configuration keys.
// Its argument is the root of the repository.
package main

import (
	"log"
	"os"

	"rainband/daemon/internal/config"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate ROOT")
	}
	files, err := config.Generated(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			log.Fatal(err)
		}
	}
}
