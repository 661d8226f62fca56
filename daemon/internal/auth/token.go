package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// BearerToken returns what a program shows to the web UI's endpoints. It reveals neither the key nor
// ZooKeeper's password, so its holder cannot submit code.
func (c *Credential) BearerToken() string {
	mac := hmac.New(sha256.New, []byte(c.zooKeeper))
	mac.Write([]byte("rainband bearer token"))
	return hex.EncodeToString(mac.Sum(nil))
}
