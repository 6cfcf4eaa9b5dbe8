package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Seal appends a checksum to a record. bbolt keeps none for its values, and a
// changed byte can leave a record readable but different.
func Seal(record []byte) []byte {
	return binary.BigEndian.AppendUint32(record, crc32.ChecksumIEEE(record))
}

// Unseal returns the record that was given to Seal. It shares sealed's memory.
func Unseal(sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(sealed[:end]) != binary.BigEndian.Uint32(sealed[end:]) {
		return nil, errors.New("a record does not match its checksum")
	}
	return sealed[:end:end], nil
}
