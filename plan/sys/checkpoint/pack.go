package checkpoint

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"

	"ultraplan/plan/sys/repo"
)

// manyTrees is how many are kept as one pack, and not as a file each.
const manyTrees = 100

// treePack gathers trees in git's pack format. git mktree would look for every file's content, and
// among 100,000 files that costs five times what git status does.
type treePack struct {
	named   map[*folder]ID
	packed  map[ID]bool
	objects bytes.Buffer
	deflate *zlib.Writer
}

// add notes a folder's tree, and packs it unless it is stored or packed already.
func (p *treePack) add(f *folder, id ID, tree []byte, stored bool) {
	if p.named == nil {
		p.named, p.packed = map[*folder]ID{}, map[ID]bool{}
		p.deflate, _ = zlib.NewWriterLevel(nil, zlib.NoCompression) // the level is valid
	}
	p.named[f] = id
	if stored || p.packed[id] {
		return
	}
	p.packed[id] = true
	const isTree, sizeGoesOn = 0x20, 0x80
	p.objects.WriteByte(sizeGoesOn | isTree | byte(len(tree)&0xf))
	p.objects.Write(binary.AppendUvarint(nil, uint64(len(tree)>>4)))
	p.deflate.Reset(&p.objects)
	_, _ = p.deflate.Write(tree) // a buffer takes anything
	p.deflate.Close()
}

func (p *treePack) store(ctx context.Context, git repo.Inert) error {
	if len(p.packed) == 0 {
		return nil
	}
	pack := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(p.packed)))
	pack = append(pack, p.objects.Bytes()...)
	sum := sha1.Sum(pack)
	command := []string{"-c", "core.fsync=none", "unpack-objects", "-q"}
	if len(p.packed) > manyTrees {
		command = []string{"index-pack", "--stdin", "--threads=1"}
	}
	_, err := git.Run(ctx, string(append(pack, sum[:]...)), command...)
	return err
}
