package embedded

import (
	"context"
	"database/sql"
	"errors"
)

// connection is one connection to the database, with the statements that were prepared on it.
type connection struct {
	conn       *sql.Conn
	statements []*sql.Stmt
	prepareErr error
}

func connect(db *sql.DB) (*connection, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &connection{conn: conn}, keepIndexFile(conn)
}

// prepare returns a statement. Check prepareErr after the last one.
func (c *connection) prepare(query string) *sql.Stmt {
	stmt, err := c.conn.PrepareContext(context.Background(), query)
	c.statements, c.prepareErr = append(c.statements, stmt), errors.Join(c.prepareErr, err)
	return stmt
}

func (c *connection) close() error {
	for _, stmt := range c.statements {
		stmt.Close()
	}
	return c.conn.Close()
}
