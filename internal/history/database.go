package history

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
)

// database is the store in SQLite or PostgreSQL. In both, writers take turns.
type database struct {
	name    string // with no password
	dialect dialect
	reader  *sql.DB
	writer  *sql.DB // of one connection; nil if the store is read-only

	group    group
	leftTail atomic.Bool // the last commit did
	searched atomic.Bool // so it will be again, and a tail would be scanned each time
	coders   coders
	prepared sync.Map // the reader's *sql.Stmt for each query
}

// dialect is what differs between the two databases.
type dialect interface {
	// types returns the replacements to make in a migration, in pairs.
	types() []string
	hasSchema(*session) (bool, error)

	// bind adapts a query that has a ? for each argument. An []int64 or a [][]byte
	// stands for a list after IN, and elsewhere for a table with one column, value.
	bind(query string, args []any) (string, []any)

	// prepares reports whether a statement is worth keeping for its next use.
	prepares() bool

	// begin starts a transaction that holds the write lock.
	begin(*session) error
	insert(s *session, table string, columns []string, rows [][]any) error

	// bulkInsert returns the verb for a statement that adds many rows.
	bulkInsert() string

	// merge returns a query for the seq of the rows that meet a condition in any of
	// some series, which are its first argument. It reads a few rows of each.
	merge(table, condition, orderAndLimit string) string

	// reclaim gives back some of the space of deleted rows.
	reclaim(*session) (more bool, err error)

	// explain puts an error of the driver in the user's terms.
	explain(error) error
}

func newDatabase(name string, d dialect) *database {
	db := &database{name: name, dialect: d, coders: coders{plain: newCoder(nil)}}
	db.group.commit = db.commit
	return db
}

// setUp checks the schema. For writing, it creates or migrates it, and makes sure
// that writing is allowed.
func (db *database) setUp(ctx context.Context) error {
	if db.writer == nil {
		version, err := db.read(ctx).version()
		if err != nil {
			return err
		}
		return checkVersion(version)
	}
	return db.write(ctx, func(s *session) error {
		return s.transact(func() error {
			if err := s.migrate(); err != nil {
				return err
			}
			_, err := s.exec(`UPDATE openverify_meta SET version = version WHERE version < 0`)
			return err
		})
	})
}

// report prepares an error for the caller.
func (db *database) report(err error) error {
	if err == nil {
		return nil
	}
	return located(db.name, db.dialect.explain(err))
}

func (db *database) Close() error {
	db.group.close()
	if db.leftTail.Swap(false) {
		// Should this fail, queries are only slower until the next write.
		_ = db.write(context.Background(), func(s *session) error { return s.change(func(meta) error { return s.indexTail() }) })
	}
	err := db.reader.Close()
	if db.writer != nil {
		err = errors.Join(err, db.writer.Close())
	}
	return db.report(err)
}

// session runs statements for one operation. In them, "column + 0" keeps the database
// from choosing an index on that column.
type session struct {
	*database
	ctx        context.Context
	conn       *sql.Conn            // the writer's; if nil, each query takes a reader
	statements map[string]*sql.Stmt // prepared on conn
}

func (db *database) read(ctx context.Context) *session { return &session{database: db, ctx: ctx} }

// write calls use with the writer's connection.
func (db *database) write(ctx context.Context, use func(*session) error) error {
	if db.writer == nil {
		return errReadOnly
	}
	conn, err := db.writer.Conn(ctx)
	if err != nil {
		return err
	}
	s := &session{database: db, ctx: ctx, conn: conn, statements: map[string]*sql.Stmt{}}
	err = use(s)
	for _, statement := range s.statements {
		statement.Close()
	}
	if err != nil {
		// Dropping the connection rolls back, whatever state it is in.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	conn.Close()
	return err
}

// transact commits what change does. Its error must reach [database.write].
func (s *session) transact(change func() error) error {
	if err := s.dialect.begin(s); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	_, err := s.conn.ExecContext(s.ctx, "COMMIT")
	return err
}

// change is transact for a schema that is set up.
func (s *session) change(change func(meta) error) error {
	return s.transact(func() error {
		m, err := s.meta()
		if err != nil {
			return err
		}
		return change(m)
	})
}

func (s *session) prepare(query string) (statement *sql.Stmt, err error) {
	if s.conn != nil {
		if s.statements[query] == nil {
			if statement, err = s.conn.PrepareContext(s.ctx, query); err != nil {
				return nil, err
			}
			s.statements[query] = statement
		}
		return s.statements[query], nil
	}
	kept, ok := s.prepared.Load(query)
	if !ok {
		if statement, err = s.reader.PrepareContext(s.ctx, query); err != nil {
			return nil, err
		}
		if kept, ok = s.prepared.LoadOrStore(query, statement); ok {
			statement.Close()
		}
	}
	return kept.(*sql.Stmt), nil
}

func (s *session) query(query string, args []any) (*sql.Rows, error) {
	query, args = s.dialect.bind(query, args)
	switch {
	case s.dialect.prepares():
		statement, err := s.prepare(query)
		if err != nil {
			return nil, err
		}
		return statement.QueryContext(s.ctx, args...)
	case s.conn != nil:
		return s.conn.QueryContext(s.ctx, query, args...)
	}
	return s.reader.QueryContext(s.ctx, query, args...)
}

// each calls visit for each row of a query, once it is scanned into the targets.
// Visit must not use the database.
func (s *session) each(query string, args, targets []any, visit func() error) error {
	rows, err := s.query(query, args)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			if err := rows.Err(); err != nil {
				return err
			}
			return damaged("%v", err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// row runs a query that has one row at most.
func (s *session) row(query string, args []any, targets ...any) (found bool, err error) {
	err = s.each(query, args, targets, func() error { found = true; return nil })
	return found, err
}

// numbers runs a query that has one column.
func (s *session) numbers(query string, args ...any) (numbers []int64, err error) {
	var n int64
	err = s.each(query, args, []any{&n}, func() error { numbers = append(numbers, n); return nil })
	return numbers, err
}

// exec returns how many rows a statement changed.
func (s *session) exec(statement string, args ...any) (int64, error) {
	statement, args = s.dialect.bind(statement, args)
	result, err := s.conn.ExecContext(s.ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// insertNumbered adds a row to a table whose first column numbers its rows.
func (s *session) insertNumbered(table, column string, values ...any) (number int64, err error) {
	if _, err := s.row(`SELECT coalesce(max(`+column+`), 0) + 1 FROM `+table, nil, &number); err != nil {
		return 0, err
	}
	_, err = s.exec(`INSERT INTO `+table+` VALUES `+placeholders(1+len(values)), append([]any{number}, values...)...)
	return number, err
}

func placeholders(n int) string { return "(?" + strings.Repeat(", ?", n-1) + ")" }

// rewrite replaces each ? in a query, the text before it and its argument with what
// bind makes of them.
func rewrite(query string, args []any, bind func(before string, number int, arg any) (string, any)) (string, []any) {
	var text strings.Builder
	bound := make([]any, len(args))
	for i, arg := range args {
		before, after, _ := strings.Cut(query, "?")
		part, value := bind(before, i+1, arg)
		text.WriteString(part)
		query, bound[i] = after, value
	}
	return text.String() + query, bound
}
