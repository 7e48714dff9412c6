"""What each motif is: cell types, markers, programmes, roles and neighbours."""
